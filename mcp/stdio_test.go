package mcp_test

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tickside/tickside/api"
)

func cancellation(id any) string { return rpc(nil, "notifications/cancelled", object{"requestId": id}) }

func batch(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

// settle returns once the server has read all that was said, and shows that it still answers.
func (p *pipe) settle() {
	p.t.Helper()
	p.say(rpc("settle", "ping", nil))
	matches(p.t, p.hear(), `{"id":"settle","result":{}}`)
}

func TestACancelledCallStopsAndGetsNoReply(t *testing.T) {
	for _, id := range []any{7, "seven", 0, ""} {
		f := newFixture()
		p := f.open(t)
		p.say(call(id, "wait", ""))
		await(t, "the call starts", f.waiting)
		p.say(cancellation(id))
		await(t, "the call is cancelled", f.cancelled)
		p.settle()
		p.end()
	}
}

func TestACancellationTouchesNoOtherCall(t *testing.T) {
	f := newFixture()
	p := f.open(t)
	p.say(cancellation(7)) // too early
	p.say(call(7, "wait", "kept"))
	await(t, "the call starts", f.waiting)
	for _, id := range []any{8, "7", nil, object{}} {
		p.say(cancellation(id))
	}
	p.say(rpc(nil, "notifications/cancelled", nil))
	p.settle()
	close(f.letGo)
	matches(t, p.hear(), `{"id":7,"result":{"structuredContent":{"text":"kept"}}}`)
	p.say(cancellation(7)) // too late
	p.end()
}

func TestCallsInABatchCanBeCancelled(t *testing.T) {
	f := newFixture()
	p := f.open(t)
	p.say(batch(call(1, "wait", ""), call(2, "count", ""), call(3, "echo", "")))
	await(t, "the first call starts", f.waiting)
	p.say(cancellation(2))
	p.say(cancellation(1))
	matches(t, p.hear(), `[{"id":3}]`)
	if f.counted.Load() != 0 {
		t.Error("a call ran after it was cancelled")
	}

	p.say(batch(call(4, "wait", "")))
	await(t, "the call starts", f.waiting)
	p.say(cancellation(4))
	p.settle() // with no empty array or blank line before it
	p.end()
}

func TestASlowCallOrBatchHoldsUpNoOtherReply(t *testing.T) {
	for want, line := range map[string]string{
		`{"id":1}`:            call(1, "wait", ""),
		`[{"id":1},{"id":2}]`: batch(call(1, "echo", ""), call(2, "wait", "")),
	} {
		f := newFixture()
		p := f.open(t)
		p.say(line)
		await(t, "the call starts", f.waiting)
		p.settle()
		close(f.letGo)
		matches(t, p.hear(), want)
		p.end()
	}
}

func TestPendingRepliesAreFinishedBeforeTheEnd(t *testing.T) {
	for name, finish := range map[string]func(*pipe){
		"end of input": func(p *pipe) { p.in.Close() },
		"signal":       func(p *pipe) { close(p.stop) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture()
			p := f.open(t)
			p.say(call(1, "wait", "late"))
			await(t, "the call starts", f.waiting)
			finish(p)
			select {
			case line := <-p.lines:
				t.Fatalf("the stream gave %q, or ended, with a call under way", line)
			case <-time.After(20 * time.Millisecond): // a chance to go wrong; a slow machine only passes
			}
			close(f.letGo)
			matches(t, p.hear(), `{"id":1,"result":{"structuredContent":{"text":"late"}}}`)
			if line := p.hear(); line != "" {
				t.Errorf("an unexpected reply: %s", line)
			}
		})
	}
}

func TestConcurrentRepliesNeverInterleave(t *testing.T) {
	p := newFixture().open(t)
	// More than may be in flight, and some longer than the write buffer.
	const count = 300
	textOf := func(id int) string {
		if id%25 == 0 {
			return strings.Repeat(strconv.Itoa(id%10), 200_000)
		}
		return strconv.Itoa(id)
	}
	for id := range count {
		if line := call(id, "echo", textOf(id)); id%2 == 0 {
			p.say(batch(line))
		} else {
			p.say(line)
		}
	}
	answered := map[int]bool{}
	for range count {
		var reply struct {
			ID     int
			Result struct{ StructuredContent words }
		}
		if err := json.Unmarshal([]byte(strings.Trim(p.hear(), "[]")), &reply); err != nil {
			t.Fatal(err)
		}
		if answered[reply.ID] || reply.Result.StructuredContent.Text != textOf(reply.ID) {
			t.Fatalf("reply %d is repeated, or holds another's text", reply.ID)
		}
		answered[reply.ID] = true
	}
	p.end()
}

func TestABrokenStreamIsReported(t *testing.T) {
	broken := errors.New("broken")
	if err := newFixture().ServeStream(nil, api.Caller{}, iotest.ErrReader(broken), io.Discard); !errors.Is(
		err,
		broken,
	) {
		t.Errorf("a failed read gave %v", err)
	}
	reader, out := io.Pipe()
	reader.CloseWithError(broken)
	if err := newFixture().ServeStream(nil, api.Caller{}, strings.NewReader(rpc(1, "ping", nil)), out); !errors.Is(
		err,
		broken,
	) {
		t.Errorf("a failed write gave %v", err)
	}
}
