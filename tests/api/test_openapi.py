"""Generated requests get no 5xx, and no reply that departs from the OpenAPI document."""

import schemathesis
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    negative_data_rejection,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.api.servers import KEY, catalogue, fill_and_build, serving

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    negative_data_rejection,
]
STORED = {"user": "u1", "other": "u2", "item": "i1"}


def test_replies_keep_to_the_document(settings):
    fill_and_build(settings, catalogue(12, 48))
    with serving(settings, api_key=KEY) as api:
        schema = schemathesis.openapi.from_dict(api.ok("GET", "/openapi.json"))
        # Every call carries the key, so a case whose fault is a missing key would be no fault.
        schema.config.generation.update(with_security_parameters=False)
        # A request that is wrong in one way may be too long as well.
        schema.config.checks.negative_data_rejection.expected_statuses = ["4xx"]
        operations = [result.ok() for result in schema.get_all_operations()]
        # Deletes go last, so that the other routes meet stored ids.
        for operation in sorted(operations, key=lambda each: (each.method == "delete", -len(each.path))):
            exercise(operation, schemathesis.GenerationMode.POSITIVE, str(api.base_url))
            if operation.body or operation.query:
                exercise(operation, schemathesis.GenerationMode.NEGATIVE, str(api.base_url))


def exercise(operation, mode, url):
    @hypothesis_settings(max_examples=3)
    @given(case=operation.as_strategy(generation_mode=mode), with_stored_ids=st.booleans())
    def call(case, with_stored_ids):
        if with_stored_ids and mode.is_positive:
            case.path_parameters = {name: STORED.get(name, value) for name, value in case.path_parameters.items()}
        response = case.call(base_url=url, headers={"Authorization": f"Bearer {KEY}"})
        case.validate_response(response, checks=CHECKS)

    call()
