"""The ids that examples in the OpenAPI document are written with. See `api.examples`."""

# These are replaced by ids from the database.
USER = "USER_ID"
ITEMS = tuple(f"ITEM_ID_{number}" for number in range(1, 6))
EXPERIMENT = "EXPERIMENT_NAME"
# These stay as they are, and the first write that names one makes it.
NEW_USER = "example-user"
NEW_ITEM = "example-item"
