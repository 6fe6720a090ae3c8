"""How a cost is shown."""

from typing import Annotated

from pydantic import AfterValidator, Field

Cost = Annotated[
    float | None,
    AfterValidator(lambda cost: round(cost, 6) if cost else None),
    Field(description="In the currency of the workers' `--price-per-hour`. Null if they have none"),
]
