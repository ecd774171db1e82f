from dualdiv.service.callers import OPERATOR
from dualdiv.service.feedback import Feedback
from dualdiv.service.writing import Writer


def import_upload(database, user_id, path, add_items):
    return Feedback(Writer(database, lambda: None), lambda *_: None).upload(OPERATOR, user_id, path, add_items)
