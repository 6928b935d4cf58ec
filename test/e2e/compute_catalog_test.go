package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestListIndicatorsFindsTypesWithinTenKilobytes(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	for query, want := range map[string]string{
		"": "rsi", "e": "rsi", "candlestick patterns": "cdlhammer", "Camarilla": "pivots", "moving averages": "kama",
	} {
		found := s.tool(t, "list_indicators", object{"query": query}).ok()
		names, lines := found.at("indicators").([]any), found.at("descriptions").(map[string]any)
		encoded, err := json.Marshal(object{"indicators": names, "descriptions": lines})
		if err != nil || len(encoded) > 10_000 || len(lines) != len(names) || lines[want] == nil {
			t.Errorf("%q gives %d types and %d lines in %d bytes: %v", query, len(names), len(lines), len(encoded), err)
		}
		if len(query) > 1 && strings.Contains(fmt.Sprint(names), "obv") {
			t.Errorf("%q finds obv", query)
		}
	}
}
