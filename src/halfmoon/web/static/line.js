// A tab's WebSocket: the server's greeting, and then one request at a time, each with its answer.

export class Line {
  constructor(closed, query = "") {
    this.socket = new WebSocket(`ws://${location.host}/socket${query}`);
    this.socket.onclose = closed;
    this.greeting = this.next();
    addEventListener("pagehide", () => Object.assign(this.socket, { onclose: null }).close());
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }

  next() {
    return new Promise((resolve) => (this.socket.onmessage = ({ data }) => resolve(JSON.parse(data))));
  }

  ask(request) {
    this.socket.send(JSON.stringify(request));
    return this.next();
  }
}
