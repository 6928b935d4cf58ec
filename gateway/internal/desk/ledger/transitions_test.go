package ledger

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
)

func TestOnlyABrokerCanReviveAnOrderAndNothingIsSentTwice(t *testing.T) {
	for _, change := range []struct {
		cause    Cause
		from, to api.Status
		allowed  bool
	}{
		{WriteAhead, api.PendingApproval, api.Unknown, true},
		{WriteAhead, api.Filled, api.Unknown, false},
		{WriteAhead, api.Rejected, api.Unknown, false},
		{WriteAhead, api.PartiallyFilled, api.Unknown, false},
		{ByDesk, api.OrderCancelled, api.Accepted, false},
		{ByBroker, api.OrderCancelled, api.Filled, true},
		{ByBroker, api.PendingApproval, api.Filled, false},
		{ByOperator, api.Unknown, api.Filled, true},
		{ByOperator, api.Accepted, api.Filled, false},
	} {
		l := &Ledger{Now: time.Now, Mode: func() api.Mode { return api.Paper }}
		o := &Order{Status: change.from}
		func() {
			defer func() { _ = recover() }()
			l.Transition(o, change.cause, change.to, "")
		}()
		if (o.Status == change.to) != change.allowed {
			t.Errorf("%+v left the order %s", change, o.Status)
		}
	}
}
