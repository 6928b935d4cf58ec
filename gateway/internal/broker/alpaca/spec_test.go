//go:build !reference

package alpaca_test

import (
	"testing"

	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// publishedSpec is at hand only under the reference tag.
func publishedSpec(testing.TB) *upstreamtest.Spec { return nil }
