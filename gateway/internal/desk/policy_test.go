package desk

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
)

// startWith starts a process that ends with its caller, with the world's policy in a file of that name.
func (w *world) startWith(path string) {
	w.now, w.ephemeral = w.now.Add(time.Second), true
	w.restart()
	w.desk.config.Path = path
}

func (w *world) riskLimit() api.Decimal { return w.status().Limits[0].Limit }

func (w *world) execute(statement string) {
	w.must(w.store.Write(func(tx *store.Tx) error { return tx.Exec(statement) }))
}

func TestAFileTakesBackOnlyWhatItAskedFor(t *testing.T) {
	w := onPaper(t)
	use := func(path, limit, want string) {
		t.Helper()
		w.policy.Limits.MaxRiskPct = number(limit)
		w.startWith(path)
		w.same(want, w.riskLimit())
	}
	use("a", "2", "2")
	use("b", "1", "1")
	use("a", "2", "1")  // the same path, but no edit
	use("b", "50", "2") // tightening first gives no right to loosen another file's limit
	use("c", "3", "2")
	use("a", "4", "4") // c tightened nothing, so it holds nothing back
	w.mentions(strings.Join(w.status().Warnings, " "), "loosened by a: maxRiskPct from 2 to 4")
	w.now = w.now.Add(25 * time.Hour)
	w.same("[]", w.status().Warnings)
}

func TestOlderContentsAreNotAdoptedAtFirstUse(t *testing.T) {
	w := onPaper(t)
	w.startWith("a")
	older := w.desk
	w.policy.Limits.MaxRiskPct = number("1")
	w.startWith("a")
	w.same("1", w.riskLimit())
	w.desk = older
	w.same("1", w.riskLimit())
}

func TestAConfigWithoutLiveStopsEntriesButNotExits(t *testing.T) {
	w := onFake(t, live)
	w.startWith("trading")
	w.place("buy 10 A stopLoss=90").ok()
	w.policy.Live = false
	w.startWith("reading")
	w.close("symbol=A").breaks("live")
	w.policy.Live = true
	w.startWith("trading")
	w.place("buy 10 B stopLoss=90").breaks("live")
	w.same("filled", w.close("symbol=A").ok().Status)
}

func TestAnApprovalValueDoesNotLoosenTheLiveDefault(t *testing.T) {
	w := onFake(t, live, func(w *world) { w.policy.Approval = nil })
	w.startWith("a")
	w.status()
	w.policy.Approval = &risk.Approval{Above: number("5000")}
	w.startWith("b")
	w.same("pendingApproval", w.place("buy 1 A stopLoss=90").ok().Status)
}

func TestAKeyInOtherLetterCaseIsNoNewAccount(t *testing.T) {
	w := onFake(t)
	w.halt()
	w.restart()
	w.desk.accounts[0].Key = "MAIN"
	w.place("buy 1 A").fails(api.Conflict, "as main")
}

// noPrices is a process that was not given the bar files.
type noPrices struct{}

func (noPrices) PriceHistory(context.Context, string, int64) (feed.PriceHistory, error) {
	return feed.PriceHistory{}, api.Errorf(api.UnknownSymbol, "no feed has it")
}

// startWithNoConfig starts a process whose default account has that key.
func (w *world) startWithNoConfig(key string, prices paper.Prices) {
	now := func() time.Time { return w.now }
	open := func(key string, _ config.Rules) broker.Broker {
		return paper.New(paper.Options{
			Key: key, Cash: number("100000"), Currency: "USD", Store: w.store, Prices: prices, Now: now,
		})
	}
	own := Account{Key: key, Driver: "paper", Broker: open(key, config.Rules{})}
	own.Policy, own.Paper = config.DefaultPolicy(), &config.Paper{}
	w.desk = New(Options{
		Store: w.store, Now: now, Accounts: []Account{own}, Config: ConfigFile{Absent: true}, OpenPaper: open,
	})
}

func TestAProcessWithoutThePricesHaltsNothing(t *testing.T) {
	w := onPaper(t)
	w.startWithNoConfig("main", w)
	w.desk.priceSources = func() []string { return []string{"bars"} }
	w.place("buy 10 A stopLoss=90").ok()
	w.startWithNoConfig("main", noPrices{})
	for range 3 {
		w.wait(time.Minute)
	}
	w.same("false", w.status().Halted)
	w.startWithNoConfig("main", w)
	w.holds("long 10 A 90 -")
	w.same("false", w.status().Halted)
}

func TestALedgerFromBeforePolicies(t *testing.T) {
	w := onPaper(t)
	w.place("buy 100 A stopLoss=99").ok()
	w.move("A", "98")
	w.halt()
	w.execute("DELETE FROM policies")

	w.startWithNoConfig("paper", w) // only a config can have made main, and its limits are unknown
	w.resume()
	w.same("false []", w.status().Halted, w.status().Limits)
	w.place("buy 1 A").fails(api.Unsupported, "--config")

	w.startWithNoConfig("main", w) // the default account goes on, until a config claims it
	w.place("buy 1 A").ok()
	w.policy.Limits.MaxRiskPct = number("5")
	w.startWith("a")
	w.same("5", w.riskLimit())
	w.mentions(fmt.Sprint(w.status().Warnings), "maxRiskPct from 2 to 5")
}
