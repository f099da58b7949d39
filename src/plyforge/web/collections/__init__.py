"""Files of many games, such as a club's, which a visitor can list, search and explore.

`store` keeps each file as it was uploaded. `index` is the database that is made from it, and can
always be made again. `indexing` makes it, in a process of its own so that the server's interpreter
stays free, and `indexer` shares that process among the visitors.
"""
