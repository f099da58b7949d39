"""The web app. The server owns the rules, and the page gets boards and analysis as data.

`server` starts it. A request passes `guard`, reaches `app`, and on the one WebSocket becomes a call
(`connection`, `calls`) of an operation in `operations/`. Those work on the `Site`, which holds the
games and players on offer (`library`), games in progress (`casual_game`, `session`), their
documents (`study`, `studies`, `reviews`), files of many games (`collections`), the searches
(`scheduler`, `players`) and the database (`store`, `documents`). A change that takes time is worked
out on one of the `threads`, and then saved by the event loop. The page is in `static/`; start at
`main.js`.
"""
