# SPDX-License-Identifier: GPL-2.0 OR MIT
"""Put spans, text and counters into the profile that "perf record --markers" is taking.

    with perf_marker.span("request"):
        perf_marker.mark("cache miss")

    @perf_marker.span("query")
    async def query(): ...
"""
from __future__ import annotations

import contextvars
import ctypes
import functools
import inspect
import itertools
import os
import sys
import threading
from typing import Any, Callable, Generator, TypeVar, cast

__all__ = ["span", "mark", "counter", "enabled",
           "async_begin", "async_end", "async_enter", "async_leave"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_SONAME = "libperf_marker.so.1"
_beside = os.path.join(os.path.dirname(__file__), _SONAME)
# PyDLL keeps the GIL: no call blocks, and giving it up would invite a switch of threads.
_lib = ctypes.PyDLL(_beside if os.path.exists(_beside) else _SONAME)
for _call in "async_begin", "async_end", "async_enter", "counter":
    getattr(_lib, f"perf_marker_{_call}").argtypes = [ctypes.c_char_p, ctypes.c_int64]

# These top bits tell perf that no cookie is used twice.
_cookies = itertools.count(0x7065 << 48)


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace").replace(b"\0", b"\\0")


def enabled() -> bool:
    """Whether a recorder may be taking this process's markers."""
    return bool(_lib.perf_marker_enabled())


def mark(text: str) -> None:
    """Record an instant."""
    _lib.perf_marker(_bytes(text))


def counter(name: str, value: float) -> None:
    """Record the value that a counter now has."""
    if isinstance(value, int) and -2**63 <= value < 2**63:
        _lib.perf_marker_counter(_bytes(name), value)
    else:
        mark(f"C|{os.getpid()}|{name}|{float(value)!r}")


def async_begin(name: str, cookie: int) -> None:
    """Open a span that any thread may close. The cookie tells it from others of its name."""
    _lib.perf_marker_async_begin(_bytes(name), cookie)


def async_end(name: str, cookie: int) -> None:
    """Close a span that async_begin() opened."""
    _lib.perf_marker_async_end(_bytes(name), cookie)
    if _thread.by_hand == (name, cookie):
        _thread.by_hand = None


def async_enter(name: str, cookie: int) -> None:
    """This thread now works for that span, and no other."""
    _lib.perf_marker_async_enter(_bytes(name), cookie)
    _thread.by_hand = name, cookie


def async_leave() -> None:
    """This thread no longer works for any such span."""
    _lib.perf_marker_async_leave()
    _thread.by_hand = None


class _Async:
    """An open span that is not tied to its thread's call stack."""

    def __init__(self, name: bytes) -> None:
        self.name, self.cookie, self.open = name, next(_cookies), True
        _lib.perf_marker_async_begin(name, self.cookie)

    def enter(self) -> None:
        """This thread works for it too."""
        _lib.perf_marker(b"A|%d|%s|%d" % (os.getpid(), self.name, self.cookie))
        _thread.entered = (*(each for each in _thread.entered if each.open), self)

    def end(self) -> None:
        self.open = False
        _lib.perf_marker_async_end(self.name, self.cookie)


# What an asyncio task works for. The tasks that it starts inherit that.
_spans: contextvars.ContextVar[tuple[_Async, ...]] = contextvars.ContextVar("spans", default=())


class _Thread(threading.local):
    entered: tuple[_Async, ...] = ()
    by_hand: tuple[str, int] | None = None
    followed = False


_thread = _Thread()


def _work_for(spans: tuple[_Async, ...] = ()) -> None:
    """For these alone, and for what the program itself has entered."""
    if _thread.entered:
        _thread.entered = ()
        if _thread.by_hand:
            async_enter(*_thread.by_hand)
        else:
            async_leave()
    for each in spans:
        if each.open:
            each.enter()


def _run_for(spans: tuple[_Async, ...], function: Callable[..., Any], *args: Any) -> Any:
    _work_for(spans)
    try:
        return function(*args)
    finally:
        _work_for()


def _take_turns(name: bytes, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """Like "yield from", in a span that the thread leaves while the consumer runs."""
    own = _Async(name)
    inside: tuple[_Async, ...] = (own,)
    step: Callable[[Any], Any] = generator.send
    value: Any = None
    try:
        while True:
            outside = _thread.entered
            for each in inside:
                each.enter()
            try:
                value = step(value)
            except StopIteration as stop:
                return stop.value
            inside = tuple(each for each in _thread.entered if each.open and each not in outside)
            _work_for(outside)
            try:
                step, value = generator.send, (yield value)
            except BaseException as error:
                step, value = generator.throw, error
    finally:
        own.end()


def _follow(asyncio: Any, loop: Any) -> None:
    """Say whose turn it is around each callback of the loop, which has no hook for that."""
    run, run_in_executor = asyncio.Handle._run, asyncio.BaseEventLoop.run_in_executor

    def run_for_spans(handle: Any) -> None:
        _run_for(handle._context.get(_spans, ()), run, handle)

    def hand_over(loop: Any, executor: Any, func: Any, *args: Any) -> Any:
        threads = sys.modules["concurrent.futures"].ThreadPoolExecutor
        if _spans.get() and type(executor) in (type(None), threads):
            func = functools.partial(_run_for, _spans.get(), func)
        return run_in_executor(loop, executor, func, *args)

    if not hasattr(asyncio.Handle, "_perf_marker"):
        asyncio.Handle._perf_marker, asyncio.Handle._run = True, run_for_spans
        asyncio.BaseEventLoop.run_in_executor = hand_over
    # The callback that is running may have begun without that.
    loop.call_soon(_work_for, context=contextvars.Context())
    _thread.followed = True


def _running_loop() -> Any:
    """Without importing asyncio, which is slow to load."""
    get = getattr(sys.modules.get("asyncio"), "_get_running_loop", None)
    return get and get()


def _owner() -> object:
    loop = _running_loop()
    return sys.modules["asyncio"].current_task(loop) if loop else threading.get_ident()


def _begin(name: bytes, caller_flags: int) -> Callable[[], object]:
    """Open a span of the kind that is right for the caller, and return what ends it."""
    loop = _running_loop()
    if loop and isinstance(loop, sys.modules["asyncio"].BaseEventLoop):
        if not _thread.followed:
            _follow(sys.modules["asyncio"], loop)
        new = _Async(name)
        _spans.set((*(each for each in _spans.get() if each.open), new))
        new.enter()
        return new.end

    # Another scheduler's turns cannot be seen, so perf is told only the span's length.
    greenlet = sys.modules.get("greenlet")
    if (loop or caller_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR) or
            greenlet and greenlet.getcurrent().parent):
        return _Async(name).end

    # Generators need not end in the order in which they began.
    if caller_flags & inspect.CO_GENERATOR:
        new = _Async(name)
        new.enter()
        return new.end

    _lib.perf_marker_begin(name)
    return cast(Callable[[], object], _lib.perf_marker_end)


class span:
    """A span around a "with" block, or around each call of a function or coroutine.

    Under asyncio it gets the samples of its own task, of tasks that it starts, and of
    the calls that those hand to threads.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('a span needs a name, as in span("request")')
        # It must fit into a marker beside a pid and a cookie.
        self._name = _bytes(name)[:4000]
        # One object may be in use in many threads and tasks at once.
        self._ends: dict[object, list[Callable[[], object] | None]] = {}

    def __enter__(self) -> None:
        ends = self._ends.setdefault(_owner(), [])
        ends.append(_begin(self._name, sys._getframe(1).f_code.co_flags)
                    if _lib.perf_marker_enabled() else None)

    def __exit__(self, *exception: object) -> None:
        owner = _owner()
        # A generator may be finished by another thread or task than began it.
        if owner not in self._ends:
            owner = next(iter(self._ends))
        end = self._ends[owner].pop()
        if not self._ends[owner]:
            del self._ends[owner]
        if end:
            end()

    def __call__(self, function: _Function) -> _Function:
        name = self._name.decode(errors="replace")

        def call(*args: Any, **kwargs: Any) -> Any:
            with span(name):
                return function(*args, **kwargs)

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            with span(name):
                return await function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Any:
            generator = function(*args, **kwargs)
            return (yield from _take_turns(self._name, generator) if enabled() else generator)

        if inspect.isasyncgenfunction(function):
            raise TypeError('use "with span(...)" inside an asynchronous generator')
        wrapper: Callable[..., Any] = call
        if inspect.iscoroutinefunction(function):
            wrapper = call_async
        elif inspect.isgeneratorfunction(function):
            wrapper = generate
        return cast(_Function, functools.wraps(function)(wrapper))
