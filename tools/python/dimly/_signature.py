"""What an op takes and gives."""

from typing import Any, NamedTuple

from . import _native
from ._types import KINDS, Kind, from_attribute


class Port(NamedTuple):
    """An input or an output."""

    #: Empty where the rule gives it none.
    name: str
    is_optional: bool
    #: It stands for any number of a node's inputs or outputs, as `T...` does.
    is_variadic: bool
    #: It is one value that holds any number of tensors, as `list(T)` is, and maybe gaps.
    is_list: bool
    allows_gaps: bool
    #: The sequences, optionals, sparse tensors and maps around its tensor, outermost first.
    containers: tuple[Kind, ...]
    #: The attributes that have its element type and its number of tensors, or empty.
    type_variable: str
    count_variable: str
    #: The element types that it may have. If there are none, it may have any.
    dtypes: tuple[str, ...]


class Parameter(NamedTuple):
    """An attribute. Type variables and counts are attributes too."""

    name: str
    #: What it may be, as a rule writes that, such as "int" or "[string]".
    kinds: tuple[str, ...]
    #: The only strings and the only element types that it may be, if there are any.
    choices: tuple[str, ...]
    dtypes: tuple[str, ...]
    #: None if it has none.
    default: Any
    #: Leaving it out is an error once the rule needs it.
    is_required: bool
    #: The inputs or the rule tell it, so a node need not.
    is_inferred: bool


class Signature(NamedTuple):
    """What an op takes and gives at one version."""

    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    attributes: dict[str, Parameter]
    #: Attributes that the rule accepts and never reads.
    ignored: tuple[str, ...]


def read_port(port: "_native._Port") -> Port:
    return Port(*port[:5], tuple(KINDS[kind] for kind in port[5]), *port[6:])


def read_parameter(parameter: "_native._Parameter") -> Parameter:
    default = None if parameter[4] is None else from_attribute(parameter[4])
    return Parameter(*parameter[:4], default, *parameter[5:])


def read_signature(op: _native.Op) -> Signature:
    inputs, outputs, attributes, ignored = op.signature()
    return Signature(
        op.name(),
        tuple(map(read_port, inputs)),
        tuple(map(read_port, outputs)),
        {parameter[0]: read_parameter(parameter) for parameter in attributes},
        ignored,
    )
