package api_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// releasedCase holds what version 0.1.0 made of a call's arguments. Databases hold such fingerprints
// and documents, so testdata/released.json is never regenerated.
type releasedCase struct{ Model, Arguments, Fingerprint, Stored string }

func TestFingerprintsAndStoredJSONAreThoseOfTheRelease(t *testing.T) {
	file, err := os.ReadFile("testdata/released.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []releasedCase
	if err := json.Unmarshal(file, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	checks := map[string]func(*testing.T, releasedCase){
		"order":      checkReleased[api.OrderRequest],
		"gtt":        checkReleased[api.GTTRequest],
		"swing":      checkReleased[api.SwingRequest],
		"close":      checkReleased[api.CloseRequest],
		"reflection": checkReleased[api.Reflection],
		"layout":     checkReleased[api.LayoutChange],
		"backtest":   checkReleased[api.BacktestSpec],
	}
	for _, c := range cases {
		t.Run(c.Model, func(t *testing.T) { checks[c.Model](t, c) })
	}
}

func checkReleased[Model any](t *testing.T, c releasedCase) {
	fromCaller, err := jsonbind.Decode[Model]([]byte(c.Arguments), nil)
	if err != nil {
		t.Fatal(err)
	}
	fromDisk := new(Model)
	if err := json.Unmarshal([]byte(c.Stored), fromDisk); err != nil {
		t.Fatal(err)
	}
	for _, model := range []any{fromCaller, fromDisk} {
		if encoded, err := json.Marshal(model); err != nil || string(encoded) != c.Stored {
			t.Errorf("encoded as %s (%v), want %s", encoded, err, c.Stored)
		}
		if c.Fingerprint == "" {
			continue
		}
		if got := model.(api.Idempotent).Fingerprint(); got != c.Fingerprint {
			t.Errorf("%s has the fingerprint %s, want %s", c.Arguments, got, c.Fingerprint)
		}
	}
}
