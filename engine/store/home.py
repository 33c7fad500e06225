"""In token mode all objects are in one project. From any other they would look deleted, and be forgotten."""

from stoker.engine.store.database import Database, queries
from stoker.resources.cloud.tokens import Account
from stoker.resources.outcomes import Transient

SQL = queries(__file__)


async def require_home(database: Database, account: Account) -> None:
    if (home := await database.pool.fetchval(SQL["settle"], account.project_id)) != account.project_id:
        # Work then waits for an operator to put it right, and takes no object for broken.
        raise Transient(
            f"The database holds stacks of the project {home}, but the cloud's entry leads to {account.project_id}."
        )
