package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/drain"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/platform/telemetry"
)

// Reading pauses while the requests under way add up to inFlightBytes, each counting as at least requestBytes.
const (
	inFlightBytes = 2 * api.MaxBodyBytes
	requestBytes  = 256 << 10
)

// stream is one client on stdio.
type stream struct {
	server *Server
	caller api.Caller
	room   *semaphore.Weighted
	base   context.Context // of every call

	output   sync.Mutex
	out      io.Writer
	writeErr error

	running sync.Map // a request's id → *context.CancelFunc
}

// ServeStream answers one message per line, concurrently, as the caller. When
// in ends, or stop is closed, it finishes the replies under way and returns.
func (s *Server) ServeStream(stop <-chan struct{}, caller api.Caller, in io.Reader, out io.Writer) error {
	st := &stream{server: s, caller: caller, room: semaphore.NewWeighted(inFlightBytes), out: out}
	stopping, beginStopping := context.WithCancel(context.Background())
	st.base = drain.With(context.Background(), stopping)
	ended := make(chan error, 1)
	go func() { ended <- st.readAll(bufio.NewReaderSize(in, 64<<10)) }()
	var err error
	select {
	case err = <-ended:
	case <-stop:
	}
	beginStopping()
	_ = st.room.Acquire(context.Background(), inFlightBytes) // cannot fail
	st.output.Lock()
	defer st.output.Unlock()
	return errors.Join(err, st.writeErr)
}

func (st *stream) readAll(in *bufio.Reader) error {
	for lastLength := 0; ; {
		line, tooLong, err := readLine(in, min(lastLength, 2<<20))
		lastLength = len(line.Bytes)
		switch {
		case tooLong:
			line.Release()
			st.send((&response{fault: refusal(memory.ErrBodyTooLarge)}).write)
		case len(bytes.TrimSpace(line.Bytes)) > 0:
			st.start(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// readLine reads past a line that is too long without keeping it, so the next can be served.
func readLine(in *bufio.Reader, likelyLength int) (line *memory.Buffer, tooLong bool, err error) {
	line = memory.NewBuffer(likelyLength)
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = in.ReadSlice('\n')
		tooLong = tooLong || len(line.Bytes)+len(bytes.TrimRight(part, "\r\n")) > api.MaxBodyBytes
		if !tooLong {
			line.Bytes = append(line.Bytes, part...)
		}
	}
	return line, tooLong, err
}

func (st *stream) start(line *memory.Buffer) {
	messages, isBatch, fault := parse(line.Bytes)
	if fault != nil {
		messages, isBatch = []message{{fault: fault}}, false
	}
	for _, m := range messages {
		if m.method != "notifications/cancelled" || m.params.requestID == nil {
			continue
		}
		if cancel, ok := st.running.Load(string(m.params.requestID)); ok {
			(*cancel.(*context.CancelFunc))()
		}
	}
	messages = slices.DeleteFunc(messages, func(m message) bool { return !m.needsReply() })
	if len(messages) == 0 {
		return
	}
	weight := int64(max(len(line.Bytes), requestBytes))
	_ = st.room.Acquire(context.Background(), weight) // cannot fail
	answers := make([]func() *response, len(messages))
	for i := range messages {
		answers[i] = st.accept(&messages[i])
	}
	go func() {
		defer st.room.Release(weight)
		defer line.Release()
		if isBatch {
			st.send(
				func(out *bufio.Writer) {
					writeBatch(out, len(answers),
						func(i int) *response { return answers[i]() })
				},
			)
		} else if reply := answers[0](); reply != nil {
			st.send(reply.write)
		}
	}()
}

// accept lets a request be cancelled from now on. answer runs it, and returns nil if it was.
func (st *stream) accept(m *message) (answer func() *response) {
	caller := st.caller
	caller.RequestID = telemetry.RequestID("")
	ctx, cancel := context.WithCancel(api.WithCaller(st.base, caller))
	id := string(m.id)
	st.running.Store(id, &cancel)
	return func() *response {
		defer cancel()
		defer st.running.CompareAndDelete(id, &cancel)
		if ctx.Err() != nil {
			return nil
		}
		reply := st.server.answer(ctx, exchange{message: m, markdown: st.server.Markdown}, nil)
		if ctx.Err() != nil {
			reply.structured.Release()
			return nil
		}
		return reply
	}
}

// send writes one line, unless write gives nothing.
func (st *stream) send(write func(*bufio.Writer)) {
	// The output is locked at the first write, so a batch that fits the buffer delays no other reply.
	line := &firstWriter{Writer: st.out, before: st.output.Lock}
	err := buffered(line, func(out *bufio.Writer) {
		write(out)
		if line.begun || out.Buffered() > 0 {
			out.WriteByte('\n')
		}
	})
	if !line.begun {
		return
	}
	defer st.output.Unlock()
	if err != nil {
		st.writeErr = err
	}
}
