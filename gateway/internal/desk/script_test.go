package desk

import (
	"context"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// fault is what goes wrong with one call to a broker.
type fault int

const (
	noFault fault = iota
	refused
	down
	requestLost
	replyLost
	// A panic abandons the session's memory, as the death of its process would.
	crashBefore
	crashAfter
	// ignored is acknowledged, but not carried out.
	ignored
)

// script wraps a broker, and makes its calls go wrong. Its maps are by the method's name.
type script struct {
	broker.Broker
	faults map[string][]fault // for the next calls, in turn
	always map[string]fault
	before map[string]func() // runs once
	calls  map[string]int
	// mutex guards the maps while prices are read side by side.
	mutex sync.Mutex
	// hidesCash reports the account's cash as 0.
	hidesCash bool
}

func (s *script) next(method string, faults ...fault) { s.faults[method] = faults }

func (s *script) heal() { clear(s.faults); clear(s.always) }

// count notes a call, and takes its hook.
func (s *script) count(method string) func() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	defer delete(s.before, method)
	s.calls[method]++
	return s.before[method]
}

func (s *script) nextFault(method string) fault {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	queue := s.faults[method]
	if len(queue) == 0 {
		return s.always[method]
	}
	s.faults[method] = queue[1:]
	return queue[0]
}

func play[Answer any](s *script, method string, call func() (Answer, error)) (none Answer, _ error) {
	if hook := s.count(method); hook != nil {
		hook()
	}
	fault := s.nextFault(method)
	if fault == replyLost || fault == crashAfter {
		_, _ = call()
	}
	switch fault {
	case refused:
		return none, api.Errorf(api.BrokerRejected, "trading is disabled")
	case down:
		return none, api.Errorf(api.BrokerUnavailable, "connection refused")
	case requestLost, replyLost:
		return none, api.Errorf(api.Timeout, "no reply")
	case crashBefore, crashAfter:
		panic("crash")
	case ignored:
		return none, nil
	}
	return call()
}

func (s *script) Account(ctx context.Context) (broker.Account, error) {
	account, err := play(s, "Account", func() (broker.Account, error) { return s.Broker.Account(ctx) })
	if s.hidesCash {
		account.Cash = api.Decimal{}
	}
	return account, err
}

func (s *script) Order(ctx context.Context, ref broker.Ref) (broker.Order, error) {
	return play(s, "Order", func() (broker.Order, error) { return s.Broker.Order(ctx, ref) })
}

func (s *script) Fills(ctx context.Context, cursor string) (fills []broker.Fill, next string, err error) {
	next, err = play(s, "Fills", func() (next string, err error) {
		fills, next, err = s.Broker.Fills(ctx, cursor)
		return next, err
	})
	return fills, next, err
}

func (s *script) InstrumentQuote(ctx context.Context, symbol string) (broker.InstrumentQuote, error) {
	return play(s, "InstrumentQuote", func() (broker.InstrumentQuote, error) {
		return s.Broker.InstrumentQuote(ctx, symbol)
	})
}

func (s *script) Place(ctx context.Context, request broker.Request) (broker.Order, error) {
	return play(s, "Place", func() (broker.Order, error) { return s.Broker.Place(ctx, request) })
}

func (s *script) Modify(ctx context.Context, ref broker.Ref, request broker.Request) (broker.Order, error) {
	return play(s, "Modify", func() (broker.Order, error) { return s.Broker.Modify(ctx, ref, request) })
}

func (s *script) Cancel(ctx context.Context, ref broker.Ref) error {
	_, err := play(s, "Cancel", func() (any, error) { return nil, s.Broker.Cancel(ctx, ref) })
	return err
}

func (s *script) Protect(ctx context.Context, position broker.Position, stop, target *api.Decimal) error {
	_, err := play(s, "Protect", func() (any, error) { return nil, s.Broker.Protect(ctx, position, stop, target) })
	return err
}
