"""The web app. The server owns the rules, and the page gets boards and analysis as data.

`server` starts it. A request passes `guard`, reaches `app`, and on the one WebSocket becomes a
`Call` (`connection`, `calls`) of an operation in `operations/`. Those work on the `Site`: what may
be played (`library`), games in progress (`match`, `table`), analyses (`study`), the searches
(`pool`, `stable`) and the database (`store`, `documents`). The page is in `static/`; start at
`main.js`.
"""
