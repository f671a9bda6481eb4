"""What happens to every form that is posted.

`stamps` ties it to whoever it was shown to. `once` answers a repeat with the first result. `kept`
takes a result, or a search, through the redirect that lets Back and reload work.
"""
