package brokertest

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// Kit is what every driver's tests need: assertions, a clock that moves only when told, a database and a desk.
// A driver's fixture embeds it, and adds the driver and its fake.
type Kit struct {
	testing.TB
	Store *store.Store
	// Policy is given to the next desk that is opened.
	Policy config.Policy
	Desk   *desk.Desk
	// Secret, if set, must appear in no error that is passed to Fails.
	Secret string

	clock atomic.Pointer[time.Time]
	ids   atomic.Int64
}

// NewKit sets the clock to start. The database is created on first use.
func NewKit(t testing.TB, start time.Time) *Kit {
	k := &Kit{TB: t, Policy: config.DefaultPolicy()}
	k.NewDatabase()
	k.SetTime(start)
	return k
}

// NewDatabase replaces Store with an empty one, for the next desk that is opened.
func (k *Kit) NewDatabase() {
	database := store.New(k.TempDir())
	k.Cleanup(func() { database.Close() })
	k.Store = database
}

// Now reads the clock.
func (k *Kit) Now() time.Time { return *k.clock.Load() }

// SetTime sets the clock.
func (k *Kit) SetTime(now time.Time) { k.clock.Store(&now) }

// Advance moves the clock forward.
func (k *Kit) Advance(length time.Duration) { k.SetTime(k.Now().Add(length)) }

// NextID returns a new client ID, of the length that the desk gives to drivers.
func (k *Kit) NextID() string { return fmt.Sprintf("T%012d", k.ids.Add(1)) }

// MarketOrder is a request for the driver itself.
func (k *Kit) MarketOrder(symbol string, side api.Side, units string) broker.Request {
	return broker.Request{
		ClientID: k.NextID(),
		OrderParams: api.OrderParams{
			Symbol: symbol, Side: side, Type: api.Market, Quantity: *Price(units), TIF: api.GTC,
		},
	}
}

// OpenDesk replaces the desk, as a restart would. It has one account, with that key and kind of driver.
func (k *Kit) OpenDesk(key, kind string, driver broker.Broker) *desk.Desk {
	account := desk.Account{Key: key, Driver: kind, Broker: driver, Policy: k.Policy}
	k.Desk = desk.New(desk.Options{Store: k.Store, Now: k.Now, Accounts: []desk.Account{account}})
	return k.Desk
}

// Place sends an order, given as JSON, through the desk, which must accept it.
func (k *Kit) Place(order string) *api.Order {
	k.Helper()
	return Call(k, k.Desk.PlaceOrder, order)
}

// Positions are those that the desk shows.
func (k *Kit) Positions() []api.Position {
	k.Helper()
	return Call(k, k.Desk.GetPositions, `{}`).Positions
}

// Must ends the test on an error.
func (k *Kit) Must(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

// Is requires that the values, printed with spaces between them, read as want does.
func (k *Kit) Is(want any, got ...any) {
	k.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != fmt.Sprint(want) {
		k.Fatalf("got  %s\nwant %v", text, want)
	}
}

// Contains requires each phrase in the text.
func (k *Kit) Contains(text string, phrases ...string) {
	k.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			k.Fatalf("%q lacks %q", text, phrase)
		}
	}
}

// Fails requires an error with the code and each phrase.
func (k *Kit) Fails(err error, code api.Code, phrases ...string) {
	k.Helper()
	if !api.HasCode(err, code) {
		k.Fatalf("got %v, want %s with %q", err, code, phrases)
	}
	if k.Secret != "" && strings.Contains(err.Error(), k.Secret) {
		k.Fatalf("%q shows a secret", err)
	}
	k.Contains(err.Error(), phrases...)
}

// Price parses a decimal for an optional field.
func Price(text string) *api.Decimal { return new(decimal.RequireFromString(text)) }

// Must unwraps a result, as in Must(driver.Account(ctx))(t).
func Must[Value any](value Value, err error) func(testing.TB) Value {
	return func(t testing.TB) Value {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Try calls an operation with JSON arguments.
func Try[In, Out any](t testing.TB, operation func(context.Context, *In) (*Out, error), input string) (*Out, error) {
	t.Helper()
	return operation(t.Context(), Must(jsonbind.Decode[In]([]byte(input), nil))(t))
}

// Call is Try for an operation that must succeed.
func Call[In, Out any](t testing.TB, operation func(context.Context, *In) (*Out, error), input string) *Out {
	t.Helper()
	return Must(Try(t, operation, input))(t)
}
