# SPDX-License-Identifier: GPL-2.0

from ..qemu_config import QemuArchParams

# Without the syscon driver, Malta cannot reboot and QEMU never exits.
KCONFIG = '''
CONFIG_MIPS_MALTA=y
CONFIG_32BIT=y
CONFIG_CPU_MIPS32_R2=y
CONFIG_CPU_LITTLE_ENDIAN=y
CONFIG_SERIAL_8250=y
CONFIG_SERIAL_8250_CONSOLE=y
CONFIG_POWER_RESET=y
CONFIG_POWER_RESET_SYSCON=y'''

QEMU_ARCH = QemuArchParams(linux_arch='mips',
                           kconfig=KCONFIG,
                           qemu_arch='mipsel',
                           kernel_path='vmlinux',
                           kernel_command_line='console=ttyS0',
                           extra_qemu_params=['-M', 'malta'])
