# SPDX-License-Identifier: GPL-2.0
"""Small inputs for stackfold, each with what --mark-kernel must make of it."""

from typing import NamedTuple


class Sample(NamedTuple):
    text: str
    folded: str


def kernel(names):
    return ";".join(f"{name}_[k]" for name in names.split())


PERF = Sample("""\
# captured on: a Friday
dd    71 [000]     5.000100:        300 cpu-clock:
\tffffffffc0001010 demo_read+0x10 (/lib/modules/6.12.0/demo.ko.xz)
\tffffffff81200020 new_sync_read+0x20 (inlined)
\tffffffff81200020 vfs_read+0x20 ([kernel.kallsyms])
\t    7f0000001030 read+0x30 (/usr/lib/libc.so.6)
\t            1140 main+0x40 (/usr/bin/dd (deleted))

Web Pool 2 80/82 [001]     5.000200:         20 cpu-clock:
\t            2210 Pool::run(int, void (*)(int)) const+0x10 (/opt/web)
\t            2300 [unknown] (/opt/web)
\tffffffffffffffff [unknown] ([unknown])

dd    71 [000]     5.000300:          9 page-faults:
\t            1140 main+0x40 (/usr/bin/dd)

dd    71 [001]     5.000400:       4000 cpu-clock:
\tffffffffc0001018 demo_read+0x18 ([demo])
\tffffffff81200020 new_sync_read+0x20 (inlined)
\tffffffff81200020 vfs_read+0x20 (/boot/vmlinux-6.12.0)
\t    7f0000001030 read+0x30 (/usr/lib/libc.so.6)
\t            1140 main+0x40 (/usr/bin/dd)

:-1    -1 [001]     5.000500:          1 cpu-clock:

""", f"""\
:-1 1
Web_Pool_2;[unknown];[web];Pool::run 20
dd;main;read;{kernel("vfs_read new_sync_read demo_read")} 4300
""")

FTRACE = Sample("""\
# tracer: nop
#
         my-tool-71      [000] d..2.     5.000100: sched_switch: a ==> b
         my-tool-71      [000] d..2.     5.000101: <stack trace>
 => __schedule+0x10/0x900 <ffffffff81000010>
 => demo_wait+0x4/0x20 [demo]
 => do_syscall_64
          <idle>-0       (-------) [001] d.h2.     5.000102: <stack trace>
 => [FTRACE TRAMPOLINE]
 => do_idle
         my-tool-71      [000] d..2.     5.000103: <user stack trace>
 =>  <00007f0000001030>
 => /usr/bin/my-tool[+0x1140]
        Web Pool-80      [001] .....     5.000104: <user stack trace>
 =>  <0000000000402000>
""", f"""\
<idle>;do_idle_[k];[FTRACE TRAMPOLINE]_[k] 1
Web_Pool;0x402000 1
my-tool;my-tool[+0x1140];0x7f0000001030;\
{kernel("do_syscall_64 demo_wait __schedule")} 1
""")

# The frames after the eighth, as libtraceevent 1.7 and later ones print them.
TRACE_CMD_DEEP = Sample("cpus=1\n" + "".join(
    "  sh-71  [000]  5.000102: user_stack:  " + "\t=> 0x11\n" * 8
    + f"\t=> {deeper}\n"
    for deeper in ("32528 16400", "{0x7f10,0x4010}", "", "{}", "16")), f"""\
sh;0x10{";0x11" * 8} 1
sh{";0x11" * 8} 2
sh;0x4010;0x7f10{";0x11" * 8} 2
""")

TRACE_CMD = Sample("""\
cpus=2
              sh-71    [001]     5.000100: task_rename:          pid=71
              sh-71    [001]     5.000101: kernel_stack:         <stack trace >
=> comm_write (ffffffff81000010)
=> vfs_write (ffffffff81000020)
              sh-71    [001]     5.000102: user_stack:           \t=> 0x7f10
\t=> 0x4010
\t=> 0x0
              sh-71      1d..1.  5.000103: kernel_stack:         <stack trace>
=> schedule (ffffffff81000030)
              sh-71      1d..1.  5.000104: task_rename:          pid=71
              sh-71      1d..1.  5.000105: user_stack:           \t=> 0x7f10
""", """\
sh;0x4010;0x7f10;vfs_write_[k];comm_write_[k] 1
sh;0x7f10 1
sh;schedule_[k] 1
""")

DTRACE = Sample("""\
CPU     ID                    FUNCTION:NAME
  1  64091                        :tick-1s


              libc.so.1`memcpy+0x10
              app`Copy::run(char*, int)+0x20
                2

              zfs`zfs_read+0x1
              unix`sys_syscall+0x17d

              libc.so.1`read+0xa
              0x4010
                3

              zfs`txg_sync+0x1

                5

              genunix`cv_wait+0x1
              unix`thread_start+0x8
                7

  my app
              app`main
               11


               13
""", """\
0x4010;libc.so.1`read;unix`sys_syscall_[k];zfs`zfs_read_[k] 3
[no frames] 13
app`Copy::run(char*, int);libc.so.1`memcpy 2
my_app;app`main 11
unix`thread_start_[k];genunix`cv_wait_[k] 7
zfs`txg_sync_[k] 5
""")

X86_OOPS = Sample("""\
BUG: kernel NULL pointer dereference, address: 0000000000000000
Oops: Oops: 0002 [#1] PREEMPT SMP NOPTI
CPU: 1 UID: 0 PID: 71 Comm: my sh Tainted: G           O       6.12.0 #1
RIP: 0010:demo_tick+0x5/0x20 [demo]
Code: 90 90 <c7> 04 25
RSP: 0018:ffffc90000003f00 EFLAGS: 00010046
Call Trace:
 <IRQ>
 ? __die+0x20/0x60
 call_timer_fn+0x21/0x130
 sysvec_apic_timer_interrupt+0x6b/0x80
 </IRQ>
 <TASK>
 asm_sysvec_apic_timer_interrupt+0x1a/0x20
RIP: 0010:read_zero+0x42/0xb0
Code: 48 89 <f3> aa
RSP: 0018:ffffc90000213e00 EFLAGS: 00000246
usb 1-1: new device strings:
 vfs_read.part.0+0xa0/0x330
 entry_SYSCALL_64_after_hwframe+0x77/0x7f
RIP: 0033:0x7f0000001030
 </TASK>
Modules linked in: demo(O)
---[ end trace 0000000000000000 ]---
RIP: 0010:demo_tick+0x5/0x20 [demo]
Kernel panic - not syncing: Fatal exception in interrupt
CPU: 1 UID: 0 PID: 71 Comm: my sh Tainted: G      D    O       6.12.0 #1
Call Trace:
 <TASK>
 panic+0x10/0x300
 </TASK>
""", kernel("""entry_SYSCALL_64_after_hwframe vfs_read.part.0 read_zero
               asm_sysvec_apic_timer_interrupt sysvec_apic_timer_interrupt
               call_timer_fn demo_tick""") + " 1\npanic_[k] 1\n")

X86_TASK = """\
task:{:15} state:S stack:0     pid:{:<5} tgid:1     ppid:0      flags:0x0
Call Trace:
 <TASK>
 schedule+0x22/0xd0
 ? __pfx_kthread+0x10/0x10
 kthread+0xcd/0x100
 </TASK>
"""

X86_SYSRQ = Sample(f"""\
sysrq: Show State
{X86_TASK.format("kworker/0:1", 2)}\
task:spin            state:R  running task     stack:0     pid:3
{X86_TASK.format("kworker/1:0", 4)}\
{X86_TASK.format("jit", 5)}\
unwind: unreliable (no-cfi): no CFI for kthread+0xcd/0x100
task:busy            state:R  running task     stack:0     pid:6
Call Trace:
unwind: unreliable (running): the task is running
task:last            state:R  running task     stack:0     pid:7
runnable tasks:
 S            task   PID         tree-key
""", """\
[no frames] 2
[unreliable:no-cfi];kthread_[k];schedule_[k] 1
[unreliable:running];[no frames] 1
kthread_[k];schedule_[k] 2
""")

ARM64 = Sample("""\
INFO: task sh:71 blocked for more than 120 seconds.
"echo 0 > /proc/sys/kernel/hung_task_timeout_secs" disables this message.
task:sh              state:D stack:0     pid:71    tgid:71    ppid:1
Call trace:
 __switch_to+0xd0/0x130
 demo_hang+0x18/0x30 [demo 0123456789abcdef0123456789abcdef01234567]
 el0t_64_sync+0x190/0x194
Allocated by task 71:
 kasan_save_stack+0x3c/0x70
Internal error: Oops: 0000000086000004 [#1] SMP
CPU: 0 UID: 0 PID: 72 Comm: sh Not tainted 6.12.0 #1
pc : 0x0
lr : demo_call+0x14/0x30 [demo]
x29: ffff800080213d00 x28: 0000000000000000 x27: 0000000000000000
Call trace:
 0x0
 demo_call+0x14/0x30 [demo]
 el0t_64_sync+0x190/0x194
unwind: unreliable (wild-pc): no kernel text at 0x0
Code: ???????? ???????? (????????)
---[ end trace 0000000000000000 ]---
""", f"""\
[unreliable:wild-pc];{kernel("el0t_64_sync demo_call 0x0")} 1
{kernel("el0t_64_sync demo_hang __switch_to")} 1
""")

MIPS = Sample("""\
Oops[#1]:
CPU: 0 UID: 0 PID: 71 Comm: sh Not tainted 6.12.0 #1
$ 0   : 00000000 00000001 00000000 00000000
epc   : c0001010 demo_oops+0x10/0x20 [demo]
ra    : 80200020 vfs_write+0xb0/0x400
Stack : 00000000 80200020 00000001 00000000
        00000000 80110000 00000000 00000000
        ...
Call Trace:
[<c0001010>] demo_oops+0x10/0x20 [demo]
[<80200020>] vfs_write+0xb0/0x400
[<80110000>] syscall_common+0x34/0x58

Code: 00000000  24020001 <ac020000> 03e00008
---[ end trace 0000000000000000 ]---
task:jit             state:S stack:0     pid:72    tgid:72    ppid:1
Stack : 0000000000000000 ffffffff80200020
Call Trace:
[<ffffffff80900010>] schedule+0x30/0x100
[<ffffffffc0002000>] 0xffffffffc0002000
[<ffffffff80150000>] ? kthread+0x100/0x120
unwind: unreliable (no-cfi): no CFI for 0xffffffffc0002000

""", f"""\
[unreliable:no-cfi];0xffffffffc0002000_[k];schedule_[k] 1
{kernel("syscall_common vfs_write demo_oops")} 1
""")

GRAPH = Sample("""\
# tracer: function_graph
 0)               |  /* task_rename: pid=71 */
 0)               |    /* <stack trace>
 => comm_write
 => vfs_write */
 1)   0.500 us    |  rcu_note_context_switch();
 0)               |    /* <user stack trace>
 =>  <0000000000401000> */
 ------------------------------------------
 0)     sh-71      =>    cat-72
 ------------------------------------------
    5.000100 |   1)    cat-72      |  d..2. |               |  /* <stack trace>
 => schedule */
     rcu_preempt-17      [000] d..2.     5.000200: <stack trace>
 => kthread
    5.000201 |   0)   rcu_pre-17   |               |  /* <user stack trace> */
""", """\
0x401000;vfs_write_[k];comm_write_[k] 1
cat;schedule_[k] 1
rcu_preempt;kthread_[k] 1
""")

HIST = Sample("""\
# event histogram
#
# trigger info: hist:keys=task,stack.stacktrace:vals=hitcount,us [active]
#

{ task: my sh        , stack.stacktrace         schedule+0x27/0x90
         demo_wait+0x7a/0x160 [demo]
         0xffffffffc0002000
} hitcount:          3  us:       1500
{ common_pid: cat             [        72], common_stacktrace:
         kthread+0xcb/0x100
, cpu:          1 } hitcount:         10  us:          7
\tmax:          4  next_comm: cat
{ task: idle        , stack.stacktrace} hitcount:          1  us:          9

Totals:
    Hits: 14
    Entries: 3
    Dropped: 0
""", f"""\
cat,1;kthread_[k] 7
idle 9
my_sh;{kernel("0xffffffffc0002000 demo_wait schedule")} 1500
""")

BUILD_ID = "0123456789abcdef" * 2 + "01234567"
BPFTRACE = Sample(f"""\
Attaching 2 probes...
^C

@[, , swapper/0]: 1
@[
    tcp_sendmsg+1
    sock_write_iter+12
,
    Pool::run(int)+13
    0x401000
, web]: 2
@[
\tffffffff81000010 vfs_read+1
,
\t7f0000001030 read+13 (/usr/lib/libc.so.6)
\t401000 0x401000 ([unknown])
, cat]: 3
@[
ffffffff81000010
,
{BUILD_ID} 0x1030
401000
, raw]: 4
@[,
        [inlined] step+0@/src/a.c:3
        main+7@/src/a.c:9
, user]: 5
@[
    worker_thread+9
, , kworker/0:1]: count 2, average 3, total 6
@start[71]: 99
""", f"""\
cat;0x401000;read;vfs_read_[k] 3
kworker/0:1;worker_thread_[k] 6
raw;0x401000;{BUILD_ID}+0x1030;0xffffffff81000010_[k] 4
swapper/0 1
user;main;step 5
web;0x401000;Pool::run;sock_write_iter_[k];tcp_sendmsg_[k] 2
""")

BCC = Sample("""\
Tracing off-CPU time (us) of all threads by user + kernel stack for 5 secs.

    schedule
    entry_SYSCALL_64_after_hwframe
    Pool::run(int)
    [unknown]
    -                Web Pool (80)
        1500

    finish_task_switch
    --
    b'main'
    -                dd (71)
        20

    [Missed Kernel Stack]
    [Missed User Stack]
    -                dd (71)
        3

    cpuidle_enter_[k]
    -                swapper/0 (0)
        4

WARNING: 2 stack traces lost and could not be displayed.
""", """\
Web_Pool;[unknown];Pool::run;entry_SYSCALL_64_after_hwframe_[k];\
schedule_[k] 1500
dd;[Missed User Stack];[Missed Kernel Stack]_[k] 3
dd;main;finish_task_switch_[k] 20
swapper/0;cpuidle_enter_[k] 4
""")

PROC = Sample("""\
[<0>] worker_thread+0x97/0x2c0
[<0>] ret_from_fork+0x34/0x50
[<0>] ret_from_fork_asm+0x1a/0x30
[<0>] demo_wait+0x5d/0x110 [demo]
[<0>] el0t_64_sync_handler+0x76/0x7e
[<0>] el0t_64_sync+0x76/0x7e
[<0>] pipe_read+0x345/0x470
[<0>] (hidden)
kernel: reliable
[<u>] /usr/lib/libc.so.6+0xf829d
[<u>] /usr/bin/my cat+0x2b6e
user: complete
kernel: running
user: running
[<0>] do_wait+0x5d/0x110
kernel: reliable
[<u>] [vdso]+0x10
user: no-table
""", f"""\
[unreliable:running];[no frames] 1
[unreliable:user-no-table];[vdso]+0x10;do_wait_[k] 1
{kernel("el0t_64_sync el0t_64_sync_handler demo_wait")} 1
my cat+0x2b6e;libc.so.6+0xf829d;(hidden)_[k];pipe_read_[k] 1
{kernel("ret_from_fork_asm ret_from_fork worker_thread")} 1
""")

LOGS = {"x86-oops": X86_OOPS, "x86-sysrq": X86_SYSRQ, "arm64": ARM64,
        "mips": MIPS, "proc": PROC}
ALL = {"perf": PERF, "ftrace": FTRACE, "trace-cmd": TRACE_CMD,
       "trace-cmd-deep": TRACE_CMD_DEEP,
       "graph": GRAPH, "hist": HIST, "bpftrace": BPFTRACE, "bcc": BCC,
       "dtrace": DTRACE, **LOGS}
