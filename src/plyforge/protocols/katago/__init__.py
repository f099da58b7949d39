"""KataGo's analysis engine protocol: a JSON query on each line in, and a response on each line out.

queries     what a client may ask, and the positions that it means
responses   a search's figures under KataGo's keys
server      the queue of positions, and how each batch of the network is shared among them
"""
