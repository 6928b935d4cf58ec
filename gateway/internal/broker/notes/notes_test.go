package notes_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
)

func TestNotesExpireOnlyWhenDueAndStayInTheirAccount(t *testing.T) {
	k := brokertest.NewKit(t, time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC))
	open := func(driver, account string) notes.Store[string] {
		return notes.Store[string]{Database: k.Store, Driver: driver, Account: account}
	}
	save := func(s notes.Store[string], id string, keepFor time.Duration) {
		k.Must(s.Save(notes.Note[string]{ClientID: id, Time: k.Now(), KeepFor: keepFor, Body: id}, k.Now()))
		k.Advance(time.Hour)
	}
	list := func(s notes.Store[string]) (ids []string) {
		for _, id := range brokertest.Must(s.All())(t) {
			ids = append(ids, *id)
		}
		return ids
	}
	own, otherDriver, otherAccount := open("a", "1"), open("b", "1"), open("a", "2")
	save(otherDriver, "kept", time.Minute)
	save(otherAccount, "kept", time.Minute)
	save(own, "kept", 0)
	save(own, "expired", time.Minute)
	save(own, "due later", 2*time.Hour)
	save(own, "deleted", 0)
	k.Must(own.Delete("deleted"))
	k.Is("[kept due later] [kept] [kept]", list(own), list(otherDriver), list(otherAccount))
	k.Is(nil, brokertest.Must(own.ByOrderID(""))(t))
}
