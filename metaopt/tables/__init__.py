"""Users' tables. An ordinary file gives the clean file's result. Where two readings would give
different answers, reading stops with the cause and the setting that decides.

What a cell means is decided for its column alone.
"""
