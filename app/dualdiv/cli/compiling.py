"""`dualdiv compile`: do ahead of time what a first build and a first start would wait for."""

from dualdiv.service.demo import compile_kernels


def command() -> None:
    """Compile the numerical code for this processor now. Otherwise the first build and the first start do it."""
    compile_kernels()
