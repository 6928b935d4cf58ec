package client_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
)

func TestAMissingOperationIsUnsupportedAndShutsOutNoOrder(t *testing.T) {
	for _, missing := range []http.HandlerFunc{http.NotFound, answer(405, `{"detail":"Method Not Allowed"}`)} {
		s := newScript(t, answers{
			"get_status": {answer(200, `{"version":"1","brokers":"up"}`)}, "place_order": {answer(200, placed)},
			"get_workspace": {missing}, "halt_trading": {missing},
		})
		gateway := newTestClient(t, client.Options{URL: s.URL})
		_ = gateway.Probe(t.Context())
		for range 4 { // more than would open the breaker
			_, err := client.Forward(t.Context(), gateway, api.GetWorkspace.Spec, &api.WorkspaceQuery{})
			wantFailure(t, err, api.Unsupported, "does not offer get_workspace")
			_, err = client.Forward(t.Context(), gateway, api.HaltTrading.Spec, &api.HaltRequest{})
			wantFailure(t, err, api.Unsupported, "may have taken effect", "system_status")
			if strings.Contains(err.Error(), "sent nothing") {
				t.Errorf("got %v", err)
			}
		}
		if state, _ := gateway.States(); state != api.Up {
			t.Errorf("the gateway is %s", state)
		}
		if _, err := client.Forward(t.Context(), gateway, api.PlaceOrder.Spec, newOrder()); err != nil {
			t.Error(err)
		}
	}
}

func TestAMissingStatusIsAnOutageThatOtherCallsDoNotHide(t *testing.T) {
	s := newScript(t, answers{"get_status": {http.NotFound}, "get_workspace": {http.NotFound}})
	gateway := newTestClient(t, client.Options{URL: s.URL})
	wantFailure(t, gateway.Probe(t.Context()), api.GatewayUnavailable, "--gateway")
	_, _ = client.Forward(t.Context(), gateway, api.GetWorkspace.Spec, &api.WorkspaceQuery{})
	if state, _ := gateway.States(); state != api.Down {
		t.Errorf("the gateway is %s", state)
	}
}

func TestAPlain404IsNoProofThatAnOrderWasNotPlaced(t *testing.T) {
	s := newScript(t, answers{"place_order": {http.NotFound}, "find_order": {http.NotFound, answer(200, placed)}})
	if reply, err := client.Forward(
		t.Context(),
		newTestClient(t, client.Options{URL: s.URL}),
		api.PlaceOrder.Spec,
		newOrder(),
	); string(
		reply,
	) != placed {
		t.Errorf("got %s, %v", reply, err)
	}
	for _, first := range []http.HandlerFunc{http.NotFound, hangUp} {
		s = newScript(t, answers{"place_order": {first}, "find_order": {http.NotFound}})
		_, err := client.Forward(
			t.Context(),
			newTestClient(t, client.Options{URL: s.URL, SearchFor: 150 * time.Millisecond}),
			api.PlaceOrder.Spec,
			newOrder(),
		)
		wantFailure(t, err, api.OutcomeUnknown, "clientOrderID")
	}
}
