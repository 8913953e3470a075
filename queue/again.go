package queue

// Again reports whether a key that a worker holds has been added since, at that priority or a higher one.
func (q *Queue) Again(key string, priority Priority) bool {
	q.lanes.mu.Lock()
	defer q.lanes.mu.Unlock()
	asked, added := q.lanes.asked[key]
	return added && asked >= priority
}
