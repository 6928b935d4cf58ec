package decimalscan_test

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/internal/platform/decimalscan"
)

func TestScanAgreesWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := rapid.StringMatching(`\d{1,22}`).Draw(t, "whole")
		number := whole + rapid.StringMatching(`([.,]\d{0,22})?`).Draw(t, "fraction")
		want, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
		got, wholeDigits, length := decimalscan.Scan(number+";1", ',')
		if err != nil || got != want || wholeDigits != len(whole) || length != len(number) {
			t.Fatalf("%s gave %v, %d, %d; want %v, %v", number, got, wholeDigits, length, want, err)
		}
	})
}

func TestScanStopsAtTheEndOfTheNumber(t *testing.T) {
	for text, want := range map[string]int{"": 0, ".5": 0, "-1": 0, "12,5": 2, "1.5.2": 3, "1e5": 1} {
		if _, _, length := decimalscan.Scan([]byte(text), '.'); length != want {
			t.Errorf("%q: read %d bytes, want %d", text, length, want)
		}
	}
}
