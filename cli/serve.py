"""`budwood serve`: the HTTP API and the console."""

import gc
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from budwood.cli import calls as calls_option
from budwood.cli import options
from budwood.cli.terminal import say
from budwood.dsl.errors import needs_extra

if TYPE_CHECKING:
    from budwood.runtime.learning.companion.scheme import When
    from budwood.runtime.learning.companion.teachers import TeacherName

_SECONDS = click.FloatRange(0.001, 10**9)


@click.command("serve")
@click.argument("model", type=options.PATH)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option(
    "--store",
    metavar="URL",
    envvar="BUDWOOD_STORE",
    show_envvar=True,
    default="sqlite:///conversations.db",
    show_default=True,
    help="memory, sqlite:///FILE, redis://HOST or postgresql://HOST/DATABASE.",
)
@click.option(
    "--ttl",
    type=_SECONDS,
    metavar="SECONDS",
    default=86400,
    show_default=True,
    help="Forget a conversation this long after its last turn.",
)
@click.option("--log", type=options.PATH, help="Append each turn to this log.")
@calls_option.option
@click.option(
    "--call-timeout",
    type=_SECONDS,
    metavar="SECONDS",
    default=10,
    show_default=True,
    help="Stop waiting for a call.",
)
@click.option("--cors", metavar="ORIGIN", multiple=True, help="Let this site's pages talk.")
@click.option("--public", is_flag=True, help="Let anyone talk to the bot without the token.")
@click.option("--learn", is_flag=True, help="Go on learning from users' feedback.")
@click.option(
    "--teacher",
    type=click.Choice(["model", "rules"]),
    default="model",
    show_default=True,
    help="With --learn: who keeps users safe while the student learns.",
)
@click.option(
    "--heuristic",
    type=click.Choice(["early", "rand", "sit", "sut", "fpt", "sut&fpt"]),
    default="early",
    show_default=True,
    help="With --learn: which turns to ask the teacher's desk about.",
)
@click.option(
    "--budget",
    type=click.IntRange(0),
    default=100,
    show_default=True,
    help="With --learn: how many questions the teacher's desk gets.",
)
@click.option(
    "--desk-timeout",
    type=_SECONDS,
    metavar="SECONDS",
    default=20,
    show_default=True,
    help="With --learn: how long a user waits for the desk.",
)
@options.seed
def command(
    model: Path,
    host: str,
    port: int,
    store: str,
    ttl: float,
    log: Path | None,
    calls: str | None,
    call_timeout: float,
    cors: tuple[str, ...],
    public: bool,
    learn: bool,
    teacher: "TeacherName",
    heuristic: "When",
    budget: int,
    desk_timeout: float,
    seed: int,
) -> None:
    """Serve a model over HTTP, with a console at /.

    Replace MODEL's file to upgrade the bot: live conversations go on under the new model.
    The token, for any address but this machine's, is read from BUDWOOD_TOKEN.

    \b
    Example:
      budwood serve v2.bud --log live.jsonl --calls bookings:CALLS
    """
    from budwood.runtime.serving import Service, StoreDown, open_store

    with needs_extra("serve"):
        from budwood.runtime.serving.access import Access
        from budwood.runtime.serving.app import listen, serve

    learning = None
    if learn:
        from budwood.runtime.serving.learning import Learning

        folder = model.parent / f"{model.stem}.learning"
        learning = Learning(
            folder,
            teacher=teacher,
            heuristic=heuristic,
            budget=budget,
            desk_timeout=desk_timeout,
            seed=seed,
        )
    functions = None if calls is None else calls_option.load_calls(calls)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("budwood").setLevel(logging.INFO)
    origins = [origin.rstrip("/") for origin in cors]
    access = Access(os.environ.get("BUDWOOD_TOKEN", "").strip() or None, public, origins)
    gc.freeze()  # else each full collection walks all that was imported, while every user waits
    with (
        listen(host, port, access) as listener,
        open_store(store, ttl=ttl) as conversations,
        Service(
            model, conversations, calls=functions, timeout=call_timeout, log=log, learning=learning
        ) as service,
    ):
        try:
            service.check_store()
        except StoreDown as error:
            say(f"Turns will get 503 until the store is up. {error}", colour="yellow", err=True)
        name = f"[{host.strip('[]')}]" if ":" in host else host
        address = f"http://{name}:{listener.getsockname()[1]}"
        serve(service, listener, access, ready=lambda: say(f"Serving {model} at {address}"))
