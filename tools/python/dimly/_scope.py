"""Inferring op after op, with the facts and invented sizes kept."""

import threading
from typing import Any

from . import _native
from ._expressions import Expression
from ._registry import Inference, Inputs, Op, Registry, default_registry
from ._types import Input, Type


class Scope:
    """Infers op after op, as a lazy tensor does, and keeps what they teach.

    Every size that a rule invents has a symbol here, with a name of its own and with its bounds. A
    failure leaves the scope as it was. Threads may share one, and copies are independent.
    """

    def __init__(self, registry: Registry | None = None) -> None:
        """Without a registry, it has the shipped rules and those in `DIMLY_PATH`."""
        self._registry = default_registry() if registry is None else registry
        self._scope = _native.Scope()
        self._using = threading.Lock()

    def infer(self, op: str | Op, /, *inputs: Inputs, **attributes: Any) -> Inference:
        """As `Registry.infer`, but under the scope's facts. The result has those that are new."""
        if isinstance(op, Op) and attributes:
            raise TypeError("an Op has its attributes already")
        bound = op if isinstance(op, Op) else self._registry.op(op, **attributes)
        with self._using:
            return self._scope.infer(bound._op, inputs)

    def require(self, condition: str | Expression) -> None:
        """Adds a fact, or raises `RejectedError` if it is found to contradict the others."""
        tree = Expression.parse(condition) if isinstance(condition, str) else condition
        with self._using:
            self._scope.require(tree._tree_state())

    def simplified(self, value: Input) -> Type:
        """An earlier type, as simple as the facts have made it since."""
        type_ = _native.to_type(value)
        with self._using:
            return self._scope.simplified(type_)

    @property
    def facts(self) -> tuple[str, ...]:
        """What the symbols must satisfy for the ops to run, and the bounds of invented sizes."""
        with self._using:
            return self._scope.facts()

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the outputs rely on without proof."""
        with self._using:
            return self._scope.assumptions()

    def __getstate__(self) -> dict[str, Any]:
        with self._using:
            return {**vars(self), "_scope": self._scope.save(), "_using": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(
            state, _scope=_native.Scope.restore(state["_scope"]), _using=threading.Lock()
        )
