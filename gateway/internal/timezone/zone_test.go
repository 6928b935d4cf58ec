package timezone_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/internal/timezone"
)

func TestWallClocks(t *testing.T) {
	// In 2024 New York changed on 10 March and 3 November, and Europe on 31 March and 27 October.
	for _, c := range []struct{ zone, wall, utc string }{
		{"NewYork+7", "2024-03-08 00:00:00", "2024-03-07 22:00:00"},
		{"New York + 7", "2024-03-11 00:00:00", "2024-03-10 21:00:00"},
		{"Europe/Athens", "2024-03-11 00:00:00", "2024-03-10 22:00:00"},
		{"NewYork+7", "2024-10-29 12:00:00", "2024-10-29 09:00:00"},
		{"NewYork+7", "2024-11-04 00:00:00", "2024-11-03 22:00:00"},
		{"Europe/Athens", "2024-10-27 03:30:00", "2024-10-27 00:30:00"}, // shown twice
		{"Europe/Athens", "2024-10-27 04:00:00", "2024-10-27 02:00:00"},
		{"Europe/Athens", "2024-03-31 04:00:00", "2024-03-31 01:00:00"},
		{"Asia/Kolkata", "2024-07-01 09:15:00", "2024-07-01 03:45:00"},
		{"-03:30", "2024-07-01 09:00:00", "2024-07-01 12:30:00"},
		{"UTC", "2024-07-01 09:00:00", "2024-07-01 09:00:00"},
	} {
		zone, err := timezone.ParseZone(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		at, err := zone.Parse(time.DateTime, c.wall)
		if err != nil || at.Format(time.DateTime) != c.utc || zone.Format(time.DateTime, at) != c.wall {
			t.Errorf("%v: got %v, %v", c, at, err)
		}
	}
	for _, text := range []string{"", "Local", "Mars/Olympus", "2"} {
		if _, err := timezone.ParseZone(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
