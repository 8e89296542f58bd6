"""Reads the parts of a request that a fake model replies to."""

import re


def text_of(body):
    return "\n".join(message["content"] for message in body["messages"])


def tagged(tag, body):
    """Each text that the prompt quotes under this tag."""
    return re.findall(rf"<{tag}-\w+>\n(.*?)\n</{tag}-", text_of(body), re.DOTALL)


def fields_of(body):
    """The fields of the JSON object that is asked for."""
    return list(body["response_format"]["json_schema"]["schema"]["properties"])
