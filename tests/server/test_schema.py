"""Requests that schemathesis makes up from our own OpenAPI schema."""

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance


@pytest.fixture
def api(analyst, models, trainer):
    models.release.set()
    return schemathesis.openapi.from_dict(analyst.get("openapi.json").json())


def test_no_request_makes_the_server_fail_or_leave_its_schema(api, analyst):
    operations = [operation.ok() for operation in api.get_all_operations()]
    assert len(operations) >= 16
    # Made-up digests name no upload, so half of the requests get real layers, and so reach the measuring.
    real = {key: value for key, value in analyst.question().items() if key != "query"}
    for operation in operations:

        @hypothesis.settings(
            max_examples=8,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(), hypothesis.strategies.booleans())
        def holds(case, with_real_layers):
            if with_real_layers and isinstance(case.body, dict) and "layers" in case.body:
                case.body |= real
            case.call_and_validate(
                base_url=analyst.url,
                headers={"Authorization": f"Bearer {analyst.token}"},
                checks=[not_a_server_error, response_schema_conformance],
                timeout=600,
            )

        holds()
