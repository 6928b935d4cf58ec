package oandatest

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// streamInterval is how often a stream looks for something to send.
const streamInterval = 5 * time.Millisecond

// stream sends one line of JSON for each thing that news returns, and a heartbeat every HeartbeatEvery.
// open checks the request, and returns news. Both run while no request does.
func (f *Fake) stream(open func(*http.Request) (news func() []any, status int, refusal reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var news func() []any
		var status int
		var refusal reply
		f.Do(func() {
			status, refusal = f.authorize(r, func(r *http.Request) (status int, refusal reply) {
				news, status, refusal = open(r)
				return status, refusal
			})
		})
		if status != http.StatusOK {
			upstreamtest.JSON(w, status, refusal)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		for lastBeat := time.Now(); r.Context().Err() == nil; time.Sleep(streamInterval) {
			var lines []any
			f.Do(func() {
				if f.SilentStreams {
					return
				}
				lines = news()
				if time.Since(lastBeat) >= f.HeartbeatEvery {
					lines = append(lines, entity{Type: "HEARTBEAT", Time: stamp(f.Now())})
					lastBeat = time.Now()
				}
			})
			for _, line := range lines {
				_ = json.NewEncoder(w).Encode(line) // a client that has gone ends the request's context
			}
			_ = http.NewResponseController(w).Flush()
		}
	}
}

// newTransactions are those made after the stream was opened.
func (f *Fake) newTransactions(*http.Request) (func() []any, int, reply) {
	sent := len(f.log)
	return func() (lines []any) {
		for ; sent < len(f.log); sent++ {
			lines = append(lines, f.log[sent])
		}
		return lines
	}, http.StatusOK, reply{}
}

// newPrices are the current ones, and then each change. One unknown instrument refuses them all.
func (f *Fake) newPrices(r *http.Request) (func() []any, int, reply) {
	if status, refusal := f.pricing(r); status != http.StatusOK {
		return nil, status, refusal
	}
	sent := map[string]string{}
	return func() (lines []any) {
		_, current := f.pricing(r)
		for _, p := range current.Prices {
			if sent[p.Instrument] != p.CloseoutBid {
				sent[p.Instrument] = p.CloseoutBid
				p.Type = "PRICE"
				lines = append(lines, p)
			}
		}
		return lines
	}, http.StatusOK, reply{}
}
