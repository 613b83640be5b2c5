def save_program(*a):
    pass
