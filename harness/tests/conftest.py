# SPDX-License-Identifier: GPL-2.0
"""Runs each test once a target, and lets nothing be skipped."""

import pytest

from . import parallel, stackfold, sweep
from .parallel import target_of
from .. import kernel as kernels, qemu, shared, targets, tree
from ..process import output


def pytest_configure(config):
    config.pluginmanager.register(parallel)
    config.pluginmanager.register(stackfold)


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        metafunc.parametrize("target", targets.chosen(tuple(targets.TARGETS)),
                             ids=lambda target: target.name, scope="session")


def _applies(item):
    return (all(target_of(item).arch in marker.args
                for marker in item.iter_markers("arch"))
            and all(target_of(item).name in marker.args
                    for marker in item.iter_markers("targets"))
            and all(tree.base() in marker.args
                    for marker in item.iter_markers("base")))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items[:] = filter(_applies, items)
    usual = targets.chosen(targets.TESTED)
    for item in items:
        target = target_of(item)
        if target and (target not in usual or any(
                target.name not in marker.args
                for marker in item.iter_markers("slow_except"))):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def usual_kernel(target):
    """parallel.py builds it ahead for the tests that use this fixture."""
    return kernels.built(target)


@pytest.fixture(scope="session")
def kernel(usual_kernel):
    """Some files have a fixture of this name for other kernels."""
    return usual_kernel


@pytest.fixture(scope="session")
def module(kernel):
    return qemu.demo_module(kernel)


@pytest.fixture(scope="session")
def judge(kernel, module):
    return sweep.Judge(kernel, module)


@pytest.fixture(scope="session")
def linux():
    return tree.synced()


@pytest.fixture(scope="session")
def host_programs(linux):
    """The folder of the core's host programs, built with ASan and UBSan."""
    folder = tree.workspace() / "host"
    folder.mkdir(exist_ok=True)
    with shared.locked(folder):
        output(["make", "-j2", f"O={folder}"], linux / "tools/testing/unwind")
    return folder


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    passed, *bad = (len(reporter.stats.get(outcome, ()))
                    for outcome in ("passed", "failed", "error"))
    # To run nothing is a failure too, and pytest's exit status says so.
    print(f"{passed} passed, {sum(bad) or int(not passed)} failed")
