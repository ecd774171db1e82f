import re


def without_list_ids(reply):
    """For comparing replies, parsed or not, since no two lists have the same id."""
    if isinstance(reply, bytes):
        return without_list_ids(reply.decode()).encode()
    if isinstance(reply, str):
        return re.sub(r'"list_id":"[\w-]+",', "", reply)
    if isinstance(reply, dict):
        return {name: without_list_ids(value) for name, value in reply.items() if name != "list_id"}
    return list(map(without_list_ids, reply)) if isinstance(reply, list | tuple) else reply


def same_lists(one, other):
    return without_list_ids(one) == without_list_ids(other)
