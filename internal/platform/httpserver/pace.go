package httpserver

import (
	"io"
	"net/http"
	"time"
)

// pace gives a client TransferTimeout to send a body and again to read the
// reply, and StallTimeout for any one step of either. Only time spent waiting
// on the client counts, so a queued request or a long batch is not cut short.
func pace(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		connection := http.NewResponseController(w)
		if r.Body != http.NoBody {
			r = new(*r) // the server still needs its own Body
			r.Body = &pacedBody{ReadCloser: r.Body, clock: clientClock{connection.SetReadDeadline, TransferTimeout}}
		}
		reply := &pacedReply{w, clientClock{connection.SetWriteDeadline, TransferTimeout}}
		next.ServeHTTP(reply, r)
		reply.clock.start() // for what the server has still to flush
	})
}

// clientClock is the time that a client has left for one transfer.
type clientClock struct {
	setDeadline func(time.Time) error
	left        time.Duration
}

func (c *clientClock) start() time.Time {
	now := time.Now()
	_ = c.setDeadline(now.Add(min(StallTimeout, c.left))) // fails only on a connection that has gone
	return now
}

func (c *clientClock) step(transfer func([]byte) (int, error), p []byte) (int, error) {
	started := c.start()
	n, err := transfer(p)
	c.left -= time.Since(started)
	return n, err
}

type pacedBody struct {
	io.ReadCloser
	clock clientClock
	// ended is kept because a deadline set after the body's end would cancel the call.
	ended error
}

func (b *pacedBody) Read(p []byte) (n int, err error) {
	if b.ended == nil {
		n, b.ended = b.clock.step(b.ReadCloser.Read, p[:min(len(p), stepBytes)])
	}
	return n, b.ended
}

// stepBytes is the most that one step moves.
const stepBytes = 256 << 10

type pacedReply struct {
	http.ResponseWriter
	clock clientClock
}

func (w *pacedReply) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = w.clock.step(w.ResponseWriter.Write, p[written:min(len(p), written+stepBytes)])
		written += n
	}
	return written, err
}

// FlushError ends a transfer. Each part of a stream has its own time, so a stream can last as long as it is read.
func (w *pacedReply) FlushError() error {
	w.clock.start()
	w.clock.left = TransferTimeout
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// Unwrap lets an http.ResponseController reach the connection.
func (w *pacedReply) Unwrap() http.ResponseWriter { return w.ResponseWriter }
