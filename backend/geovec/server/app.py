"""The application: routes behind the gate."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from fastapi import FastAPI

from geovec.server.access import API_VERSION, HEALTH, Gate, analyst_id
from geovec.server.analyst import Analyst
from geovec.server.checkpoints.store import Checkpoints
from geovec.server.failures import HANDLERS
from geovec.server.jobs import Jobs
from geovec.server.limits import Limits
from geovec.server.messages import Failure
from geovec.server.models import Models
from geovec.server.routes import questions, training
from geovec.server.storage import Storage
from geovec.server.training.scheduler import Trainings, TrainingTurn
from geovec.server.uploads import Uploads


def create_app(analysts: Mapping[str, str], models: Models, storage: Storage, limits: Limits) -> Gate:
    """`analysts` gives each token the name under which its checkpoints are stored."""
    app = FastAPI(
        title="GeoVec",
        version=str(API_VERSION),
        openapi_url=f"/v{API_VERSION}/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"default": {"model": Failure}},
        exception_handlers=HANDLERS,
    )
    # The model is not thread-safe, and on a worker of its own it never holds up a measured answer.
    worker = ThreadPoolExecutor(1, "model")
    turn = TrainingTurn()
    app.state.analysts = {
        analyst_id(f"Bearer {token}"): Analyst(
            Uploads(limits), Jobs(worker, limits), Checkpoints(storage, name, limits), Trainings(turn), models
        )
        for token, name in analysts.items()
    }
    app.add_api_route(HEALTH, _health)
    for routes in (questions, training):
        app.include_router(routes.router, prefix=f"/v{API_VERSION}")
    storage.sweep()
    return Gate(app, app.state.analysts, limits)


async def _health() -> dict[str, bool]:
    return {"ok": True}
