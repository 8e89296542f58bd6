FROM python:3.12-slim
RUN pip install --no-cache-dir "mcp>=2.4,<3"
COPY tiny.py /tiny.py
CMD ["python", "/tiny.py"]
