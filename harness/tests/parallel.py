# SPDX-License-Identifier: GPL-2.0
"""A pytest plugin that keeps every core busy with builds and tests.

The tests of one file for one target form a group, which runs in order in one
worker, so a fixture of module scope boots its guest once. There is a worker
for each core. Meanwhile other processes build the kernels, and a group is
handed out only when its kernel is there. pytest-xdist cannot hold tests back
like that, and it drops what they print.

The workers are forked, so they share the lock on the workspace.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
from dataclasses import dataclass, field
from multiprocessing.connection import wait

import pytest

from .. import kernel as kernels, shared, tree
from ..process import Failure
from ..settings import JOBS

# While one kernel is configured or linked, the next has work for the cores.
BUILDS_AT_ONCE = 2
# Each build yields to those before it, and so to the guests of their kernels.
NICE_STEP = 9

SIGNALS = signal.SIGHUP, signal.SIGINT, signal.SIGTERM

# What a group may have to wait for, other than the kernel of a target.
SOURCE = "source"


def target_of(item):
    callspec = getattr(item, "callspec", None)
    return callspec and callspec.params.get("target")


@dataclass
class Group:
    alone: bool
    items: list = field(default_factory=list)
    needs: set = field(default_factory=set)


def groups_of(items):
    """In the order in which to start them."""
    groups = {}
    for item in items:
        alone = bool(item.get_closest_marker("alone"))
        group = groups.setdefault((item.path, target_of(item), alone),
                                  Group(alone))
        group.items.append(item)
        if target_of(item):
            group.needs |= {SOURCE, target_of(item)}
        elif "linux" in item.fixturenames:
            group.needs.add(SOURCE)
    # A long group that started last would leave the other cores idle.
    return sorted(groups.values(), key=lambda group: (
        group.alone,
        not any(item.get_closest_marker("early") for item in group.items)))


def _interrupt(*_):
    """Only once: a second signal would cut short the killing of guests."""
    for number in SIGNALS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def _build(_, what, niceness):
    os.nice(niceness)
    # Each test that needs this gets the same Failure, and reports it.
    with contextlib.suppress(Failure):
        tree.synced() if what == SOURCE else kernels.built(what)


class _Listener:
    def __init__(self, reports):
        self.reports = reports

    def pytest_runtest_logreport(self, report):
        self.reports.append(report)


def _work(pipe, session):
    config, reports = session.config, []
    config.pluginmanager.unregister(name="terminalreporter")
    config.pluginmanager.register(_Listener(reports))
    try:
        while numbers := pipe.recv():
            items = [session.items[number] for number in numbers]
            # With the session to come next, only its own fixtures are kept.
            for item, following in zip(items, [*items[1:], session]):
                config.hook.pytest_runtest_protocol(item=item,
                                                    nextitem=following)
                sys.stdout.flush()
                pipe.send([config.hook.pytest_report_to_serializable(
                    config=config, report=report) for report in reports])
                reports.clear()
    finally:
        session._setupstate.teardown_exact(None)


class Run:
    """Each child process is known by our end of a pipe to it."""

    def __init__(self, session):
        self.session, self.config = session, session.config
        self.groups = groups_of(session.items)
        wanted = dict.fromkeys(target_of(item) for item in session.items
                               if "usual_kernel" in item.fixturenames)
        source = any(group.needs for group in self.groups)
        self.to_build = [*[SOURCE] * source, *wanted]
        self.niceness = {target: nth * NICE_STEP
                         for nth, target in enumerate(wanted)}
        self.children = {}      # the process behind each pipe
        self.building = {}      # what each builder is at
        self.running = {}       # the group that each busy worker is at
        self.idle = []

    def _fork(self, function, *args):
        ours, theirs = multiprocessing.Pipe()

        def child():
            # Or a worker would never learn that we were killed.
            for pipe in ours, *self.children:
                pipe.close()
            with contextlib.suppress(KeyboardInterrupt, EOFError,
                                     ConnectionError):
                function(theirs, *args)

        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        theirs.close()
        self.children[ours] = process
        return ours

    def _start_builds(self):
        while (self.to_build and len(self.building) < BUILDS_AT_ONCE
               and SOURCE not in self.building.values()):
            what = self.to_build.pop(0)
            pipe = self._fork(_build, what, self.niceness.get(what, 0))
            self.building[pipe] = what

    def _may_start(self, group):
        missing = {*self.to_build, *self.building.values()}
        if group.alone:
            return not missing and not self.running
        return (not group.needs & missing and len(self.running) < JOBS
                and not any(other.alone for other in self.running.values()))

    def _start_tests(self):
        while group := next(filter(self._may_start, self.groups), None):
            self.groups.remove(group)
            pipe = (self.idle.pop() if self.idle
                    else self._fork(_work, self.session))
            pipe.send(list(map(self.session.items.index, group.items)))
            self.running[pipe] = group

    def _report(self, item, reports):
        place = {"nodeid": item.nodeid, "location": item.location}
        item.ihook.pytest_runtest_logstart(**place)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(**place)
        # The children write to the terminal too.
        terminal = self.config.pluginmanager.get_plugin("terminalreporter")
        terminal.ensure_newline()
        terminal.flush()

    def _hear(self, pipe):
        try:
            reports = pipe.recv()
        except (EOFError, ConnectionError):
            return self._bury(pipe)
        items = self.running[pipe].items
        self._report(items.pop(0), [
            self.config.hook.pytest_report_from_serializable(
                config=self.config, data=data) for data in reports])
        if not items:
            del self.running[pipe]
            self.idle.append(pipe)

    def _bury(self, pipe):
        process = self.children.pop(pipe)
        process.join()
        self.building.pop(pipe, None)
        for item in self.running.pop(pipe, Group(False)).items:
            self._report(item, [pytest.TestReport(
                item.nodeid, item.location, {}, "failed",
                f"its worker died, with status {process.exitcode}", "call")])

    def run(self):
        try:
            while self.groups or self.running:
                self._start_builds()
                self._start_tests()
                for pipe in wait([*self.building, *self.running]):
                    self._hear(pipe)
                if self.session.shouldfail:
                    raise self.session.Failed(self.session.shouldfail)
        finally:
            for pipe, process in self.children.items():
                pipe.close()
                if pipe not in self.idle:
                    process.terminate()
            for process in self.children.values():
                process.join()


def pytest_runtestloop(session):
    options = session.config.option
    if options.collectonly or options.usepdb or session.testsfailed:
        return None
    for number in SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    # If this fails, it does so again in the tests that need the workspace.
    with contextlib.suppress(Failure, OSError):
        tree.open_lock()
    # Or each worker would make one, and remove those of older runs.
    session.config._tmp_path_factory.getbasetemp()
    with shared.run():
        Run(session).run()
    return True
