package kitetest

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// streamInterval is how often a connection looks for something to send.
const streamInterval = 5 * time.Millisecond

// subscriber is the state of one WebSocket connection.
type subscriber struct {
	tokens, fullMode []int
	// prices and orders are as they were last sent.
	prices   map[int]float64
	orders   map[string]orderState
	lastBeat time.Time
}

type orderState struct {
	status string
	filled float64
}

type frame struct {
	kind websocket.MessageType
	data []byte
}

// serveStream sends order updates to every connection, and ticks to one that has subscribed.
func (f *Fake) serveStream(w http.ResponseWriter, r *http.Request) {
	s := &subscriber{prices: map[int]float64{}, orders: map[string]orderState{}, lastBeat: time.Now()}
	var allowed bool
	f.Do(func() {
		allowed = r.FormValue("api_key") == APIKey && r.FormValue("access_token") == f.Token
		f.orderUpdates(s) // earlier ones are not sent
	})
	if !allowed {
		fail(w, http.StatusForbidden, "TokenException", "Incorrect `api_key` or `access_token`.")
		return
	}
	connection, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = connection.CloseNow() }()
	ctx, cancel := context.WithCancel(f.testContext)
	defer cancel()
	go func() {
		defer cancel()
		f.readCommands(ctx, connection, s)
	}()
	for ; ctx.Err() == nil; time.Sleep(streamInterval) {
		var frames []frame
		f.Do(func() { frames = f.news(s) })
		for _, next := range frames {
			if connection.Write(ctx, next.kind, next.data) != nil {
				return
			}
		}
	}
}

// readCommands takes {"a":"subscribe","v":[tokens]} and {"a":"mode","v":["full",[tokens]]}.
func (f *Fake) readCommands(ctx context.Context, connection *websocket.Conn, s *subscriber) {
	for {
		var command struct {
			Action string          `json:"a"`
			Value  json.RawMessage `json:"v"`
		}
		if wsjson.Read(ctx, connection, &command) != nil {
			return
		}
		var mode string
		var tokens []int
		f.Do(func() {
			switch {
			case command.Action == "subscribe" && json.Unmarshal(command.Value, &tokens) == nil:
				s.tokens = append(s.tokens, tokens...)
			case command.Action == "mode" && json.Unmarshal(command.Value, &[]any{&mode, &tokens}) == nil &&
				mode == "full":
				s.fullMode = append(s.fullMode, tokens...)
				clear(s.prices)
			}
		})
	}
}

func (f *Fake) news(s *subscriber) []frame {
	if f.SilentStreams {
		return nil
	}
	frames := f.orderUpdates(s)
	var packets []byte
	var count uint16
	for _, l := range f.listings {
		if slices.Contains(s.tokens, l.token) && s.prices[l.token] != l.last {
			s.prices[l.token] = l.last
			packet := f.packet(l, slices.Contains(s.fullMode, l.token))
			packets = append(binary.BigEndian.AppendUint16(packets, uint16(len(packet))), packet...)
			count++
		}
	}
	if count > 0 {
		message := append(binary.BigEndian.AppendUint16(nil, count), packets...)
		frames = append(frames, frame{websocket.MessageBinary, message})
	}
	if time.Since(s.lastBeat) >= f.HeartbeatEvery {
		s.lastBeat = time.Now()
		frames = append(frames, frame{websocket.MessageBinary, []byte{0}})
	}
	return frames
}

func (f *Fake) orderUpdates(s *subscriber) (frames []frame) {
	for _, o := range f.orders {
		if state := (orderState{o.Status, o.Filled}); s.orders[o.ID] != state {
			s.orders[o.ID] = state
			text, _ := json.Marshal(object{"type": "order", "data": o}) // it holds only numbers and text
			frames = append(frames, frame{websocket.MessageText, text})
		}
	}
	return frames
}

// packet is a row of 32-bit numbers, with prices in paise. In the default mode it ends before the time and depth.
func (f *Fake) packet(l *listing, full bool) []byte {
	paise := func(price float64) uint32 { return uint32(math.Round(price * 100)) }
	now := uint32(f.now().Unix())
	fields := map[int]uint32{0: uint32(l.token), 4: paise(l.last)}
	short, long := 44, 184
	if l.segment == "INDICES" {
		short, long = 28, 32
		fields[28] = now
	} else {
		fields[44], fields[60] = now-1, now
		fields[64], fields[68], fields[124], fields[128] = 100, paise(l.last), 100, paise(l.last+tick)
	}
	packet := make([]byte, long)
	for offset, value := range fields {
		binary.BigEndian.PutUint32(packet[offset:], value)
	}
	if !full {
		return packet[:short]
	}
	return packet
}
