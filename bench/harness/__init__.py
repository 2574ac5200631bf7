"""The code behind the scripts in bench/.

`trial`, and the modules that it imports, also run under a peer's interpreter and against other
checkouts. They must not import hlmnn at module level, or use syntax newer than Python 3.14.
"""
