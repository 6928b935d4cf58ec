package desk

import (
	"testing"
	"time"
)

func TestAProcessThatMayNotSendExitsGivesUpALiveAccount(t *testing.T) {
	w := onFake(t, live, basic, func(w *world) { w.readOnly = true }) // which alone would rank it lower
	w.place("buy 10 A stopLoss=95").ok()
	trading := w.desk
	options := Options{
		Store: w.store, Now: trading.now, Accounts: []Account{trading.accounts[0].Account},
		Config: ConfigFile{Path: "other.yaml"}, Ephemeral: true,
	}
	options.Accounts[0].Policy.Live = false
	forbidden := New(options)
	forbidden.accounts[0].watched.Store(true) // so it keeps the account between polls
	w.must(forbidden.Poll(t.Context(), "main"))

	w.jump("A", "90")
	w.look() // asks for the account
	_ = forbidden.Poll(t.Context(), "main")
	w.wait(time.Second)
	w.holds("flat")
}

func TestAProcessThatLacksABarFolderStaysUnfit(t *testing.T) {
	w := onPaper(t)
	w.desk.priceSources = func() []string { return []string{"/old"} }
	w.place("buy 10 A limit=90").ok()
	a := w.desk.accounts[0]
	w.desk.priceSources = func() []string { return []string{"/new"} }
	a.owner.fitness = fitness{lacksPrices: true, failedAt: time.Now().Add(-time.Hour)}
	w.same("false", w.desk.isFit(a))
	w.look() // the folder has moved, and prices the order from its new place
	a.owner.fitness = fitness{lacksPrices: true}
	w.same("true", w.desk.isFit(a))
}
