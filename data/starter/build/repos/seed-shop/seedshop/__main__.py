import sys
from wsgiref.simple_server import make_server

from .api import make_app
from .shop import Shop

if len(sys.argv) != 2:
    sys.exit("usage: python3 -m seedshop FOLDER")
make_server("127.0.0.1", 8040, make_app(Shop(sys.argv[1]))).serve_forever()
