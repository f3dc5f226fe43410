from hlsl_linalg.cli import main

if __name__ == "__main__":
    main()
