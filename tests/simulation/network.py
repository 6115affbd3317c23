"""What gRPC does for a call: frames arrive in order and a little later, until the connection breaks."""

import asyncio

import grpc

Code = grpc.StatusCode
# As the SDK: its pings find a silent node within these times, and it gives a new connection that long.
PING_S, CONNECT_S = (3.0, 7.0), 4.0
LATENCY_S = 0.01


class Failed(Exception):
    def __init__(self, code, details):
        super().__init__(f"{code.name}: {details}")
        self.code = code
        self.details = details


class Pipe:
    """One direction of a call."""

    def __init__(self, world):
        self._world = world
        self._arrived = asyncio.Queue()
        self._last_at = 0.0
        self.get = self._arrived.get

    def put(self, item):
        self.after_the_rest(self._arrived.put_nowait, item)

    def after_the_rest(self, callback, *args):
        world = self._world
        self._last_at = max(self._last_at + 1e-6, world.now + world.random.random() * LATENCY_S)
        world.scheduler.after(self._last_at - world.now, callback, *args)


class Call:
    """The client's end. `method` names an RPC of any service. By default the token is the organiser's."""

    def __init__(self, world, node, method, request=None, token=None):
        self.node = node
        self.token = node.parts.token if token is None else token
        self.up, self.down = Pipe(world), Pipe(world)
        self._world = world
        self._handler = None
        if node.is_listening:
            node.calls[self] = None
            self.up.after_the_rest(node.process.call_soon, self._serve, method, request)
            if node.process.frozen:
                self.break_if_silent(CONNECT_S)
        else:
            self.reset()

    def send(self, frame):
        self.up.put(type(frame).FromString(frame.SerializeToString()))

    async def receive(self):
        """The next response, or None after the last. Raises Failed."""
        if isinstance(item := await self.down.get(), Failed):
            raise item
        return item

    def close(self, noticed_after_s=0.0):
        self._world.scheduler.after(noticed_after_s, self.up.after_the_rest, self._hang_up)

    def reset(self):
        self.down.put(Failed(Code.UNAVAILABLE, "The connection broke."))
        self.close()

    def break_if_silent(self, after_s):
        """A node that wakes in time answers the ping, and a later silence counts anew."""
        thaws = self.node.thaws

        def check():
            if self.node.thaws == thaws:
                self.reset()

        self._world.scheduler.after(after_s, check)

    def _hang_up(self):
        self.node.calls.pop(self, None)
        self.up.put(grpc.aio.EOF)
        if self.node.process.alive:
            self.node.process.call_later(self._world.random.random() * LATENCY_S, self._cancel)

    def _cancel(self):
        if self._handler:
            self._handler.cancel()

    def _serve(self, method, request):
        if self.node.process.alive:
            self._handler = self.node.process.start(self._handle(self.node.handler(method), request))

    async def _handle(self, handler, request):
        context = Context(self)
        try:
            if (response := await handler(request, context)) is not None:
                await context.write(response)
            await context.write(None)
        except Failed as status:
            await context.write(status)


class Context:
    """The server's end."""

    def __init__(self, call):
        self._call = call
        self.read = call.up.get

    async def write(self, item):
        if self._call.node.process.alive:
            self._call.down.put(item)

    async def abort(self, code, details):
        raise Failed(code, details)

    def done(self):
        return self._call not in self._call.node.calls

    def peer(self):
        return "simulated:1"

    def invocation_metadata(self):
        return [("authorization", f"Bearer {self._call.token}")]

    async def send_initial_metadata(self, metadata):
        pass

    def set_trailing_metadata(self, metadata):
        pass
