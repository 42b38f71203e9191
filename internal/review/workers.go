package review

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Workers share a walk among the processors.
type Workers struct{ errgroup.Group }

// NewWorkers returns Workers for up to eight processors.
func NewWorkers() *Workers {
	c := &Workers{}
	c.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	return c
}

// Do runs job in the background if a processor is free, and at once otherwise.
func (c *Workers) Do(job func() error) error {
	if c.TryGo(job) {
		return nil
	}
	return job()
}

// Run starts a walk and waits for all of it.
func (c *Workers) Run(job func() error) error {
	c.Go(job)
	return c.Wait()
}
