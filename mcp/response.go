package mcp

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"sync"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/memory"
)

// response is a reply to one request. Writing it releases it.
type response struct {
	id     jx.Raw
	fault  *rpcError
	result any
	// structured is a tool's encoded result; result then holds the other members.
	structured *memory.Buffer
}

func (r *response) status() int {
	if r.fault != nil {
		return r.fault.status
	}
	return http.StatusOK
}

var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}

// buffered runs write against w. A bufio.Writer keeps its first error, so write need check none.
func buffered(w io.Writer, write func(*bufio.Writer)) error {
	out, _ := writers.Get().(*bufio.Writer)
	defer writers.Put(out)
	defer out.Reset(nil)
	out.Reset(w)
	write(out)
	return out.Flush()
}

// firstWriter runs before ahead of its first write.
type firstWriter struct {
	io.Writer
	before func()
	begun  bool
}

func (w *firstWriter) Write(p []byte) (int, error) {
	if !w.begun {
		w.before()
		w.begun = true
	}
	return w.Writer.Write(p)
}

func encode(value any) []byte {
	encoded, err := jsonbind.Marshal(value)
	if err != nil {
		panic(err) // these types hold only strings, integers and JSON that was checked
	}
	return encoded
}

func (r *response) write(out *bufio.Writer) {
	out.WriteString(`{"jsonrpc":"2.0"`)
	if r.id != nil { // MCP, unlike JSON-RPC, allows no null id
		out.WriteString(`,"id":`)
		out.Write(r.id)
	}
	if r.fault != nil {
		out.WriteString(`,"error":`)
		out.Write(encode(r.fault))
	} else {
		out.WriteString(`,"result":`)
		r.writeResult(out)
	}
	out.WriteByte('}')
}

// writeBatch writes each reply before it asks for the next, so a batch holds no more
// memory than one call. It leaves out nil replies, and writes nothing if all are.
func writeBatch(out *bufio.Writer, count int, answer func(i int) *response) {
	separator := byte('[')
	for i := range count {
		if reply := answer(i); reply != nil {
			out.WriteByte(separator)
			reply.write(out)
			separator = ','
		}
	}
	if separator == ',' {
		out.WriteByte(']')
	}
}

// writeResult sends a tool's result twice, as text and as structure, from one encoding.
func (r *response) writeResult(out *bufio.Writer) {
	if r.structured == nil {
		out.Write(encode(r.result))
		return
	}
	defer r.structured.Release()
	out.WriteString(`{"content":[{"type":"text","text":"`)
	writeEscaped(out, r.structured.Bytes)
	out.WriteString(`"}],"structuredContent":`)
	out.Write(r.structured.Bytes)
	out.WriteByte(',')
	out.Write(encode(r.result)[1:])
}

// writeEscaped writes compact JSON as the inside of a string. Only its quotes
// and backslashes need escaping, and a long run of numbers has neither.
func writeEscaped(out *bufio.Writer, compact []byte) {
	for more := true; more; {
		var run []byte
		run, compact, more = bytes.Cut(compact, []byte{'\\'})
		for quote := bytes.IndexByte(run, '"'); quote >= 0; quote = bytes.IndexByte(run, '"') {
			out.Write(run[:quote])
			out.WriteString(`\"`)
			run = run[quote+1:]
		}
		out.Write(run)
		if more {
			out.WriteString(`\\`)
		}
	}
}
