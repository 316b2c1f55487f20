// The WebSocket to tab.py: one request at a time, each with its answer.

export class Line {
  constructor(closed) {
    this.socket = new WebSocket(`ws://${location.host}/socket`);
    this.socket.onclose = closed;
    this.greeting = this.next();
  }

  next() {
    return new Promise((resolve) => (this.socket.onmessage = ({ data }) => resolve(JSON.parse(data))));
  }

  ask(request) {
    this.socket.send(JSON.stringify(request));
    return this.next();
  }
}

export function base64Of(file) {
  return new Promise((resolve, onerror) => {
    const reader = Object.assign(new FileReader(), { onerror, onload: () => resolve(reader.result.split("base64,")[1] ?? "") });
    reader.readAsDataURL(file);
  });
}

export function download(name, base64) {
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
