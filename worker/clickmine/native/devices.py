"""Compiling a device only as a part of the kernels that call it.

Numba's `register_jitable` makes machine code of each one too, with all that it calls, again for each width of integer,
and passes each field of each array in a named tuple on its own. With it a first `mine` takes 2.5 times as long.
"""

import inspect
import zlib
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from llvmlite import binding
from numba import extending, types
from numba.core import cgutils, codegen, compiler
from numba.core.registry import cpu_target
from numba.core.typing import templates


class _ForLinking(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only tidied. The kernel that links it does the optimising."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes, builder = binding.create_new_function_pass_manager(), self._codegen._pass_builder()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        for function in module.functions:
            if not function.is_declaration:
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Pointer(types.Type):  # type: ignore[misc]
    """To a named tuple of arrays. Its fields can be read by name, and it can be passed on."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"{target.instance_class.__name__}*{zlib.crc32(target.name.encode()):x}")


@extending.register_model(_Pointer)  # type: ignore[untyped-decorator]
def _model(models: Any, pointer: _Pointer) -> Any:
    return extending.models.PrimitiveModel(models, pointer, models[pointer.target].get_value_type().as_pointer())


def _holds_arrays(kind: Any) -> bool:
    fields = kind if isinstance(kind, types.BaseNamedTuple) else ()
    return any(isinstance(field, types.Array) or _holds_arrays(field) for field in fields)


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):  # type: ignore[misc]
    key = _Pointer

    def generic_resolve(self, pointer: _Pointer, name: str) -> Any:
        field = dict(zip(pointer.target.fields, pointer.target, strict=True)).get(name)
        return _Pointer(field) if _holds_arrays(field) else field


@extending.lower_getattr_generic(_Pointer)  # type: ignore[untyped-decorator]
def _read_field(_: Any, builder: Any, pointer: _Pointer, address: Any, name: str) -> Any:
    at = pointer.target.fields.index(name)
    field = cgutils.gep_inbounds(builder, address, 0, at)
    return field if _holds_arrays(pointer.target[at]) else builder.load(field)


def _parameter(argument: Any, inline: bool) -> Any:
    """The type that a device gets for an argument's."""
    kind = argument.target if isinstance(argument, _Pointer) else types.unliteral(argument)
    if isinstance(kind, types.Integer) and kind.bitwidth < 64:
        return types.int64
    return _Pointer(kind) if inline and _holds_arrays(kind) else kind


def _passed(context: Any, builder: Any, value: Any, argument: Any, parameter: Any) -> Any:
    if isinstance(argument, _Pointer) == isinstance(parameter, _Pointer):
        return context.cast(builder, value, argument, parameter)
    return builder.load(value) if isinstance(argument, _Pointer) else cgutils.alloca_once_value(builder, value)


def register(function: Callable[..., Any], options: dict[str, Any], *, inline: bool) -> None:
    """Let compiled code call a plain function."""

    @cache
    def compiled(*parameters: Any) -> Any:
        contexts, flags = (cpu_target.typing_context, cpu_target.target_context), compiler.Flags()
        cpu_target.options.parse_as_flags(flags, options | {"nopython": True, "forceinline": inline})
        flags.no_compile = flags.no_cpython_wrapper = True
        library = _ForLinking(cpu_target.target_context.codegen(), function.__qualname__)
        return compiler.compile_extra(*contexts, function, parameters, None, flags, {}, library)

    def callee_for(arguments: tuple[Any, ...]) -> Any:
        return compiled(*(_parameter(argument, inline) for argument in arguments))

    @wraps(function)
    def result_type(*arguments: Any, **named: Any) -> Any:
        return callee_for(inspect.signature(function).bind(*arguments, **named).args).signature.return_type

    extending.type_callable(function)(lambda _: result_type)

    @extending.lower_builtin(function, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = callee_for(signature.args)
        context.add_linking_libs([callee.library])
        each = zip(values, signature.args, callee.signature.args, strict=True)
        passed = [_passed(context, builder, *one) for one in each]
        return context.call_internal(builder, callee.fndesc, callee.signature, passed)
