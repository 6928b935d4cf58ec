package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
)

// No driver is live, so a stand-in gateway has the live account.
func TestAPersonConfirmsWhatTouchesALiveAccount(t *testing.T) {
	quantity := 700
	gateway, err := client.NewClient(client.Options{
		Token: func() (string, error) { return "token", nil }, Timeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"accounts":[{"accountKey":"play","mode":"paper"},{"accountKey":"real","mode":"live"}],
				"orders":[{"orderID":"T1","symbol":"ACME\u001b[2J","side":"buy","quantity":%d}]}`, quantity)
		}),
	})
	if err != nil {
		t.Fatal(err)
	}
	decision := func(account string) *api.DecisionRequest {
		return &api.DecisionRequest{OrderID: "T1", AccountRef: api.AccountRef{AccountKey: account}}
	}
	yes, no := func() error { return nil }, func() error { return errors.New("not confirmed") }
	for name, c := range map[string]struct {
		operation api.Spec
		input     any
		person    func() error
		shown     string // words of the question; none if there must be no question
		want      api.Code
	}{
		"yes": {api.ApproveOrder.Spec, decision("real"), yes, "real ACME buy 700 approve_order", ""},
		"no":  {api.RejectOrder.Spec, decision("REAL"), no, "ACME reject_order", api.Forbidden},
		"settling": {api.SettleOrder.Spec, &api.SettleRequest{DecisionRequest: *decision("real"),
			Status: api.Expired}, no, "ACME expired", api.Forbidden},
		"every account": {api.ResumeTrading.Spec, &api.ResumeRequest{}, no, "real resume_trading", api.Forbidden},
		"changed as shown": {api.ApproveOrder.Spec, decision("real"), func() error { quantity *= 10; return nil },
			"700", api.Conflict},
		"paper":           {api.ApproveOrder.Spec, decision("play"), no, "", ""},
		"not an Operator": {api.HaltTrading.Spec, &api.HaltRequest{}, no, "", ""},
	} {
		var question string
		err := confirmOperator(t.Context(), gateway, c.operation, c.input, func(asked string) error {
			question = asked
			return c.person()
		})
		if (err != nil || c.want != "") && !api.HasCode(err, c.want) || (question == "") != (c.shown == "") ||
			strings.Contains(question, "\x1b") {
			t.Errorf("%s: got %v after %q", name, err, question)
		}
		for word := range strings.FieldsSeq(c.shown) {
			if !strings.Contains(question, word) {
				t.Errorf("%s: %q is missing from:\n%s", name, word, question)
			}
		}
	}
}
