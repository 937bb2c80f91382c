"""Compile a step only as far as its callers need.

numba would optimise a step and turn it into machine code, then do both again inside its caller, and
again inside that one's. A step never runs by itself, so both are left to the kernel at the top.
"""

from typing import Any

from llvmlite.binding import parse_assembly
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# A step has no closure, and no arithmetic on whole arrays.
NEEDLESS = {"WithLifting", "InlineClosureLikes", "NopythonRewrites"}


class _Unfinished(JITCodeLibrary):
    # Should numba rename this method, steps would compile more slowly, and run as before.
    def _optimize_final_module(self) -> None:
        self._shared_module = for_callers = self._final_module
        for function in for_callers.functions:
            if not function.is_declaration and function.linkage.name == "external":
                function.linkage = "linkonce_odr"
        # No code is left to translate, only the variables that numba will look up.
        variables = [str(v) for v in for_callers.global_variables if v.linkage.name == "common"]
        self._final_module = parse_assembly("\n".join(variables))


class StepCompiler(Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Unfinished(state.targetctx.codegen(), state.func_id.func_qualname)
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [entry for entry in pipeline.passes if entry[0].__name__ not in NEEDLESS]
        pipeline.finalize()
        return [pipeline]
